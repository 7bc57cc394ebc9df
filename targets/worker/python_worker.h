#pragma once

#include <memory>

#include "targets/stopwatch.h"
#include "targets/target.h"
#include "targets/target_name.h"

namespace opdiff {

// Runs the target's adaptor in `python`. The process starts on first use, and again after a crash.
std::unique_ptr<Target> make_python_worker(const TargetName& target, const std::string& python);
// `patience` holds for one load or one call.
std::unique_ptr<Stopwatch> make_python_stopwatch(const TargetName& target,
                                                 const std::string& python, Seconds patience);

}  // namespace opdiff

#pragma once

#include <memory>

#include "targets/target.h"
#include "targets/target_name.h"

namespace opdiff {

// Runs the target's adaptor in `python`. The process starts on first use, and again after a crash.
std::unique_ptr<Target> make_python_worker(const TargetName& target, const std::string& python);

}  // namespace opdiff

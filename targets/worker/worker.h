#pragma once

#include <memory>

#include "targets/setup/target_name.h"
#include "targets/stopwatch.h"
#include "targets/target.h"

namespace opdiff {

// `program` is the interpreter for the target's adaptor, or its native worker.
std::unique_ptr<Target> make_worker(const TargetName& target, const std::string& program);
// `timeout` holds for one load or one call.
std::unique_ptr<Stopwatch> make_timed_worker(const TargetName& target, const std::string& program,
                                             Seconds timeout);

}  // namespace opdiff

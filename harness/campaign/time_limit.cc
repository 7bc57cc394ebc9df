#include "harness/campaign/time_limit.h"

#include <algorithm>

namespace opdiff {
namespace {

// So that a slow toolchain still finishes the case that it has begun.
constexpr double kTimesTheSlowestRun = 4;
constexpr Seconds kShortestWait{0.25};
// An NPU's first inference compiles the model, which can take 12 seconds.
constexpr Seconds kWaitForFirstRun{15};

}  // namespace

std::optional<Execution> TimeLimit::execute(Target& target, const Case& test, Seconds timeout) {
  target.version();  // the start of a worker does not count as a run
  const Clock::time_point start = Clock::now();
  const Seconds needed = slowest_seconds_ > 0 ? Seconds(kTimesTheSlowestRun * slowest_seconds_)
                         : is_slow_           ? timeout
                                              : kWaitForFirstRun;
  const Seconds wait = std::min(timeout, std::max({Seconds(end_ - start), needed, kShortestWait}));
  Execution execution = target.execute(test, wait);
  if (execution.failure && execution.failure->kind == Failure::Kind::kTimeout)
    return wait < timeout ? std::nullopt : std::optional(std::move(execution));
  slowest_seconds_ = std::max<double>(slowest_seconds_, Seconds(Clock::now() - start).count());
  return execution;
}

}  // namespace opdiff

#include "harness/campaign/time_limit.h"

#include <algorithm>

namespace opdiff {
namespace {

// This lets a slow toolchain finish the case that it has begun.
constexpr double kTimesTheSlowestRun = 4;
constexpr Seconds kShortestWait{0.25};
// An NPU's first inference compiles the model, which can take 12 seconds.
constexpr Seconds kWaitForFirstRun{15};

Clock::time_point deadline_after(Clock::time_point start, std::optional<Seconds> time) {
  return time ? start + std::chrono::duration_cast<Clock::duration>(*time)
              : Clock::time_point::max();
}

std::optional<Seconds> with_time_to_diagnose(std::optional<Seconds> time) {
  return time ? std::optional(*time + std::clamp(*time / 4, Seconds(3), Seconds(15))) : time;
}

}  // namespace

CampaignClock::CampaignClock(std::optional<Seconds> time, Seconds spent, bool is_slow)
    : start(after(-spent)),
      end(deadline_after(start, time)),
      end_of_diagnosis(deadline_after(start, with_time_to_diagnose(time))),
      limit(end_of_diagnosis, is_slow) {}

Seconds TimeLimit::wait(Seconds timeout) const {
  const Seconds needed = slowest_seconds_ > 0 ? Seconds(kTimesTheSlowestRun * slowest_seconds_)
                         : is_slow_           ? timeout
                                              : kWaitForFirstRun;
  return std::min(timeout, std::max({Seconds(end_ - Clock::now()), needed, kShortestWait}));
}

std::optional<Execution> TimeLimit::execute(Target& target, const Case& test, Seconds timeout) {
  target.version();  // the start of a worker does not count as a run
  const Clock::time_point start = Clock::now();
  const Seconds allowed = wait(timeout);
  Execution execution = target.execute(test, allowed);
  if (execution.failure && execution.failure->kind == Failure::Kind::kTimeout)
    return allowed < timeout ? std::nullopt : std::optional(std::move(execution));
  slowest_seconds_ = std::max<double>(slowest_seconds_, Seconds(Clock::now() - start).count());
  return execution;
}

}  // namespace opdiff

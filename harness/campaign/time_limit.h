#pragma once

#include <atomic>
#include <functional>

#include "targets/target.h"

namespace opdiff {

// Keeps a backend that hangs from holding a campaign long past its end.
class TimeLimit {
 public:
  // A slow target, such as a toolchain, gets the whole timeout for its first run.
  TimeLimit(Clock::time_point end, bool is_slow) : end_(end), is_slow_(is_slow) {}

  // Like Target::execute, but waits only until the end, or a few times as long as the slowest run
  // so far if that is longer. Empty if this wait was shorter than `timeout` and ran out. Workers
  // may share one limit.
  std::optional<Execution> execute(Target& target, const Case& test, Seconds timeout);
  // How long a run that begins now may take.
  [[nodiscard]] Seconds wait(Seconds timeout) const;

 private:
  Clock::time_point end_;
  bool is_slow_;
  std::atomic<double> slowest_seconds_ = 0;
};

// The deadlines of one campaign.
struct CampaignClock {
  // Without a `time`, the campaign has no deadline. `spent` is how long it ran before it was
  // resumed.
  CampaignClock(std::optional<Seconds> time, Seconds spent, bool is_slow);

  [[nodiscard]] Seconds elapsed() const { return Clock::now() - start; }

  Clock::time_point start;
  Clock::time_point end;               // no case starts after this
  Clock::time_point end_of_diagnosis;  // a little later, so that a diagnosis under way can finish
  TimeLimit limit;
};

// A target under a time limit. `when_cut` gives the result of a run that was cut short, or throws.
class TimeLimitedTarget final : public Target {
 public:
  TimeLimitedTarget(Target& target, TimeLimit& limit,
                    std::function<Execution(const Case&)> when_cut)
      : target_(target), limit_(limit), when_cut_(std::move(when_cut)) {}

  Execution execute(const Case& test, Seconds timeout) override {
    std::optional<Execution> execution = limit_.execute(target_, test, timeout);
    return execution ? std::move(*execution) : when_cut_(test);
  }
  void restart() override { target_.restart(); }
  std::string version() override { return target_.version(); }

 private:
  Target& target_;
  TimeLimit& limit_;
  std::function<Execution(const Case&)> when_cut_;
};

}  // namespace opdiff

#pragma once

#include <atomic>
#include <functional>

#include "targets/target.h"

namespace opdiff {

// Keeps a backend that hangs from holding a campaign long past its end.
class TimeLimit {
 public:
  // A slow target, such as a toolchain, gets all its patience for its first run.
  TimeLimit(Clock::time_point end, bool is_slow) : end_(end), is_slow_(is_slow) {}

  // As Target::execute, but it waits only until the end, or a few times as long as the slowest run
  // so far has taken. Empty if that is less than `timeout`, and was not enough. Lanes may share
  // one limit.
  std::optional<Execution> execute(Target& target, const Case& test, Seconds timeout);

 private:
  Clock::time_point end_;
  bool is_slow_;
  std::atomic<double> slowest_seconds_ = 0;
};

// A target under such a limit. `when_cut` gives the result of a run that was cut short, or throws.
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

#pragma once

#include "harness/judge/trial.h"

namespace opdiff {

// A run of a case that has been made already.
struct EarlierRun {
  Execution execution;
  bool ran_alone = true;  // false if the case shared its model with other cases
};

// Tells whether a trial shows the fault that is being diagnosed.
using SameCause = std::function<bool(const Trial&)>;

// A target, with the accuracy and the timeout that it is held to. Case lines and pieces of a user's
// model are both run and judged through this.
struct TargetSession {
  Target& target;
  AccuracyPolicy policy;
  Seconds timeout;
  bool is_predicted = false;  // the target applies documented rules, and runs nothing

  // Checking a model stops starting new work at the deadline, and says what it is doing.
  Clock::time_point deadline = Clock::time_point::max();
  std::function<void(const std::string&)> show_progress = [](const std::string&) {};

  [[nodiscard]] bool is_out_of_time() const { return Clock::now() >= deadline; }
  // For a case that is expected to hang.
  [[nodiscard]] Seconds short_timeout() const {
    return std::min(timeout, std::max(timeout / 20, Seconds(0.25)));
  }
  // A crash may come from memory that an earlier case damaged. So with `crashes`, a case that
  // crashes is run again in the process that follows, and both crashes are added to the list.
  // `first` is the first run, if that has been made already.
  [[nodiscard]] Execution execute(const Case& test, Seconds wait, std::vector<Failure>* crashes,
                                  std::optional<Execution> first = {}) const;
  // Runs a case without judging its outputs. Leaving a node to the CPU counts as a failure.
  [[nodiscard]] Execution run(const Case& test) const;
  // Runs the trial's case, unless `earlier` has done so, and judges the outputs. If they show no
  // fault, a copy with narrower layers is run too, and replaces the trial if it is wrong.
  void judge(Trial& trial, std::optional<EarlierRun> earlier = {},
             std::vector<Failure>* crashes = nullptr) const;
  // Restarts the target, so that no earlier case can be to blame, and tells whether the trial that
  // `rerun` then gives has the same cause. Empty if `rerun` could not give one.
  [[nodiscard]] std::optional<bool> repeats_in_new_worker(
      const std::function<std::optional<Trial>()>& rerun, const SameCause& same_cause) const;
};

}  // namespace opdiff

#pragma once

#include "harness/judge/target_session.h"
#include "targets/platform/interrupt.h"

namespace opdiff {

// Runs the case lines of one diagnosis until its deadline, and runs none of them twice.
class CachedRunner {
 public:
  explicit CachedRunner(const TargetSession& session,
                        Clock::time_point deadline = Clock::time_point::max())
      : session_(session), deadline_(deadline) {}

  [[nodiscard]] const AccuracyPolicy& policy() const { return session_.policy; }
  [[nodiscard]] bool out_of_time() const { return interrupted() || Clock::now() > deadline_; }
  [[nodiscard]] int64_t runs() const { return std::ssize(trials_); }

  // The judged trial, which lives as long as this runner. Null if the spec is not valid, or if it
  // has not been run yet and the time is up.
  const Trial* attempt(const Spec& spec);
  // The same. After try_more_values(), it also tries other seeds until one gives a `wanted` trial.
  const Trial* attempt_for(const Spec& spec, const SameCause& wanted);
  // For a fault that only some values show, where one right result says little.
  void try_more_values() { value_tries_ = kValueTries; }
  // From now on, waits only a fraction of the timeout, since each step of shrinking a hang hangs.
  void shorten_timeout() { has_short_timeout_ = true; }
  // Whether the trial's case shows the cause in a new process, given the full timeout. Empty if the
  // run was interrupted.
  std::optional<bool> repeats_in_new_worker(const Trial& trial, const SameCause& same_cause);

 private:
  static constexpr int kValueTries = 6;

  // Empty if the run was interrupted.
  std::optional<Trial> run(Trial trial, Seconds timeout);

  TargetSession session_;
  Clock::time_point deadline_;
  bool has_short_timeout_ = false;
  int value_tries_ = 1;
  std::map<std::string, Trial> trials_;  // by case line
};

}  // namespace opdiff

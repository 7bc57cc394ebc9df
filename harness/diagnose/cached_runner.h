#pragma once

#include "harness/judge/trial.h"
#include "targets/platform/interrupt.h"

namespace opdiff {

using SameCause = std::function<bool(const Trial&)>;

// A backend, as one diagnosis sees it. It runs no case twice.
class CachedRunner {
 public:
  CachedRunner(Target& target, const AccuracyPolicy& policy, Seconds timeout,
               Clock::time_point deadline)
      : target_(target), policy_(policy), timeout_(timeout), deadline_(deadline) {}

  [[nodiscard]] const AccuracyPolicy& policy() const { return policy_; }
  [[nodiscard]] bool out_of_time() const { return interrupted() || Clock::now() > deadline_; }
  [[nodiscard]] int64_t runs() const { return std::ssize(trials_); }

  // Null if the spec is not valid, or new and the time is up. The trial lives as long as the lab.
  const Trial* attempt(const Spec& spec);
  // The same, with other values too after try_more_values(), until one of them gives a `wanted`
  // trial.
  const Trial* attempt_for(const Spec& spec, const SameCause& wanted);
  // For a fault that only some values show: one right result then says little.
  void try_more_values() { value_tries_ = kValueTries; }
  // From now on, waits only a fraction of the time: each step of shrinking a hang is a hang.
  void hurry() { hurried_ = true; }
  // Runs the trial's case again in a fresh worker, with the full patience. Empty if that run was
  // interrupted.
  std::optional<Trial> repeat_in_new_worker(const Trial& trial);

 private:
  // False if interrupted.
  bool run(Trial& trial, Seconds timeout);
  Target& target_;
  const AccuracyPolicy& policy_;
  Seconds timeout_;
  Clock::time_point deadline_;
  bool hurried_ = false;
  static constexpr int kValueTries = 6;
  int value_tries_ = 1;
  std::map<std::string, Trial> trials_;
};

}  // namespace opdiff

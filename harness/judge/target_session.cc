#include "harness/judge/target_session.h"

#include "harness/judge/narrow.h"

namespace opdiff {

Execution TargetSession::run(const Case& test) const {
  Execution execution = target.execute(test, timeout);
  count_fallback_as_failure(execution);
  return execution;
}

void TargetSession::judge(Trial& trial, std::optional<EarlierRun> earlier) const {
  const bool shared_its_model = earlier && !earlier->ran_alone;
  const Runner runner = [&](const Case& test) {
    return earlier ? std::exchange(earlier, {})->execution : target.execute(test, timeout);
  };
  run_and_judge(trial, runner, policy);
  // Another case in the model may have caused the failure.
  if (shared_its_model && trial.failed()) run_and_judge(trial, runner, policy);
  // The bound of a wide layer could hide a small fault.
  if (std::optional<Trial> narrow = trial.failed() ? std::nullopt : narrowed_copy(trial)) {
    run_and_judge(*narrow, runner, policy);
    if (narrow->outcome == Outcome::kMismatch) trial = std::move(*narrow);
  }
}

std::optional<bool> TargetSession::repeats_in_new_worker(
    const std::function<std::optional<Trial>()>& rerun, const SameCause& same_cause) const {
  target.restart();
  const std::optional<Trial> again = rerun();
  return again ? std::optional(same_cause(*again)) : std::nullopt;
}

}  // namespace opdiff

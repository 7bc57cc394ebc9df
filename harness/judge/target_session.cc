#include "harness/judge/target_session.h"

#include "fuzz/ops/recurrent/layers.h"
#include "fuzz/shrink/vary.h"

namespace opdiff {
namespace {

// The case with its wide layers cut down to a few units, if it has any. The bound grows with a
// layer's width, until it would even excuse float16 weights.
std::optional<Trial> narrowed_copy(const Trial& trial) {
  if (trial.spec) {
    const Spec narrow = with_narrow_layers(*trial.spec);
    return narrow == *trial.spec ? std::nullopt : Trial::of_valid(narrow);
  }
  std::optional<Case> layers = narrow_layers_of(trial.built.test);
  if (!layers) return std::nullopt;
  return Trial::of(std::move(*layers), trial.title);
}

}  // namespace

Execution TargetSession::run(const Case& test) const {
  Execution execution = target.execute(test, timeout);
  count_fallback_as_failure(execution);
  return execution;
}

Execution TargetSession::execute(const Case& test, Seconds wait, std::vector<Failure>* crashes,
                                 std::optional<Execution> first) const {
  const auto has_crashed = [&](const Execution& execution) {
    if (!crashes || !execution.failure || execution.failure->kind != Failure::Kind::kCrash)
      return false;
    crashes->push_back(*execution.failure);
    return true;
  };
  Execution execution = first ? std::move(*first) : target.execute(test, wait);
  if (has_crashed(execution)) has_crashed(execution = target.execute(test, wait));
  return execution;
}

void TargetSession::judge(Trial& trial, std::optional<EarlierRun> earlier,
                          std::vector<Failure>* crashes) const {
  const bool shared_its_model = earlier && !earlier->ran_alone;
  const Runner runner = [&](const Case& test) {
    if (!earlier) return execute(test, timeout, crashes);
    return execute(test, timeout, crashes, std::move(std::exchange(earlier, {})->execution));
  };
  run_and_judge(trial, runner, policy);
  // Another case in the model may have caused the failure.
  if (shared_its_model && trial.failed()) run_and_judge(trial, runner, policy);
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

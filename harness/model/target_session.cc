#include "harness/model/target_session.h"

#include "fuzz/ops/quantize/quantized_form.h"
#include "harness/diagnose/signature.h"
#include "harness/judge/narrow.h"

namespace opdiff {

Execution TargetSession::run(const Case& test) const {
  Execution execution = target.execute(test, timeout);
  if (!execution.failure && execution.placement.leaves_any())
    execution.failure = Failure{Failure::Kind::kFallback, "load", execution.placement.first_left()};
  return execution;
}

std::optional<Trial> TargetSession::judge(const Case& test, std::string* why_not,
                                          const Runner& stand_in, const Execution* done) const {
  const Runner own = [&](const Case& each) {
    return done ? *std::exchange(done, nullptr) : target.execute(each, timeout);
  };
  try {
    // Cut from its Quantize nodes, a node would not run as it does in the model.
    const std::optional<ElementType> type = policy.precision.quantized;
    const bool needs_form =
        type && !stand_in && test.graph.format == Format::kOnnx && !has_quantize_nodes(test.graph);
    if (needs_form) done = nullptr;
    Trial trial = Trial::of(needs_form ? quantized_form(test, *type) : test, "");
    run_and_judge(trial, stand_in ? stand_in : own, policy);
    // A wide layer's bound could hide a small fault.
    if (std::optional<Trial> narrow =
            trial.failed() || stand_in ? std::nullopt : narrowed_copy(trial)) {
      run_and_judge(*narrow, own, policy);
      if (narrow->outcome == Outcome::kMismatch) return narrow;
    }
    return trial;
  } catch (const Error& error) {
    if (why_not) *why_not = error.what();
    return std::nullopt;
  }
}

bool fails_alike(const std::optional<Failure>& failure, const Failure& wanted) {
  return failure && failure->kind == wanted.kind && signature_of(*failure) == signature_of(wanted);
}

}  // namespace opdiff

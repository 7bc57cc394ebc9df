#include "harness/triage/examination.h"

#include "fuzz/build/quantised_form.h"
#include "harness/judge/narrow.h"
#include "harness/judge/signature.h"

namespace opdiff {

Execution Examination::run(const Case& test) const {
  Execution execution = target.execute(test, patience);
  if (!execution.failure && execution.placement.leaves_any())
    execution.failure = Failure{Failure::Kind::kFallback, "load", execution.placement.first_left()};
  return execution;
}

std::optional<Trial> Examination::judge(const Case& test, std::string* why_not,
                                        const Runner& stand_in, const Execution* done) const {
  const Runner own = [&](const Case& each) {
    return done ? *std::exchange(done, nullptr) : target.execute(each, patience);
  };
  try {
    // Cut from its Quantize nodes, a node would not run as it does in the model.
    const std::optional<ElementType> type = standard.precision.quantised;
    const bool needs_form =
        type && !stand_in && test.graph.format == Format::kOnnx && !has_quantise_nodes(test.graph);
    if (needs_form) done = nullptr;
    Trial trial = Trial::of(needs_form ? quantised_form(test, *type) : test, "");
    conduct(trial, stand_in ? stand_in : own, standard);
    // A wide layer's bound could hide a small fault.
    if (std::optional<Trial> narrow =
            trial.failed() || stand_in ? std::nullopt : narrowed_copy(trial)) {
      conduct(*narrow, own, standard);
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

#include "harness/triage/examination.h"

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
                                        const Runner& stand_in) const {
  const Runner own = [&](const Case& each) { return target.execute(each, patience); };
  try {
    Trial trial = Trial::of(test, "");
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

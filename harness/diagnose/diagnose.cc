#include "harness/diagnose/diagnose.h"

#include <algorithm>

#include "harness/diagnose/cases_around.h"
#include "harness/diagnose/explain.h"
#include "harness/diagnose/shrink.h"
#include "harness/diagnose/signature.h"
#include "harness/diagnose/wrong_outputs.h"

namespace opdiff {
namespace {

constexpr size_t kMostFaultsInACase = 3;

// A neighbour with another failure may have stopped before it reached this one. It counts as
// passing if this failure is in loading or unloading and its own is not. At the same stage it
// counts only if it is simpler, since removing a feature seldom causes a new failure.
bool got_past(const Failure& failure, const Trial& neighbour, const CasesAround& around) {
  const std::optional<Failure>& other = neighbour.execution.failure;
  if (!other) return neighbour.execution.limitation.empty();
  if (other->kind == Failure::Kind::kCrash && failure.kind == Failure::Kind::kCrash) return false;
  return other->stage == failure.stage ? around.is_simpler(neighbour)
                                       : failure.stage == "load" || other->stage == "unload";
}

Diagnosis describe_failure(const Trial& failed, const Trial& shrunk, const SameCause& same,
                           CachedRunner& runner) {
  const bool hangs = failed.outcome == Outcome::kTimeout;
  // Confirming a hang takes the whole timeout, so it is skipped once the time is up.
  if ((hangs || failed.outcome == Outcome::kCrash) && !runner.out_of_time()) {
    const std::optional<Trial> again = runner.in_new_worker(shrunk);
    if (again && again->outcome != failed.outcome) {
      Diagnosis diagnosis = diagnosis_as_it_is(failed);
      const std::optional<Trial> whole = runner.in_new_worker(failed);
      diagnosis.repeats_alone = !whole || whole->outcome == failed.outcome;
      diagnosis.trigger.is_exact = false;
      return diagnosis;
    }
  }
  Diagnosis diagnosis = diagnosis_as_it_is(shrunk);
  CasesAround around(shrunk, runner, same, 1,
                     hangs ? CasesAround::Extent::kSimpler : CasesAround::Extent::kAll);
  const Failure& failure = *shrunk.execution.failure;
  const auto alike = fails_like(failure);
  diagnosis.trigger = around.confirmed_trigger([&](const Trial& trial) {
    if (alike(trial.execution)) return same(trial) ? Evidence::kShows : Evidence::kNone;
    return got_past(failure, trial, around) ? Evidence::kPasses : Evidence::kNone;
  });
  diagnosis.damages_memory =
      failed.outcome == Outcome::kCrash && are_from_damaged_memory(runner.crashes());
  return diagnosis;
}

SharedDiagnosis diagnose_failure(const Trial& failed, const Diagnoses& aside,
                                 CachedRunner& runner) {
  const SameCause same = [&, alike = fails_like(*failed.execution.failure)](const Trial& trial) {
    return alike(trial.execution) && !explaining(aside, trial, trial.outcome, runner.policy());
  };
  if (failed.outcome == Outcome::kTimeout) runner.shorten_timeout();
  const Trial& shrunk = shrink(failed, runner, same);
  return described_once(shrunk, aside, "", runner,
                        [&] { return describe_failure(failed, shrunk, same, runner); });
}

// Whether the case has more than the faults found in it, or shrinking has slipped to one that the
// case itself lacks.
bool has_another_fault(const Trial& failed, Outcome outcome, const Diagnoses& found,
                       const AccuracyPolicy& policy) {
  const Diagnosis& last = *found.back();
  if (!failed.spec || !last.repeats_alone || last.trial.title == failed.title ||
      explaining(found, failed, outcome, policy))
    return false;
  if (last.hypothesis) return !HypothesisTester(failed, policy).account(hypotheses_for(failed, found));
  // A chain's traits are those of its first call, and a later one may have other sizes.
  const bool changes_sizes = failed.spec->common.has("dynamic") && failed.spec->stages.size() > 1;
  return last.trigger.is_exact && !changes_sizes &&
         !last.trigger.matches_but_for_visibility(failed.traits);
}

}  // namespace

std::function<bool(const Execution&)> fails_like(const Failure& failure) {
  return [kind = failure.kind, signature = signature_of(failure)](const Execution& execution) {
    return execution.failure && execution.failure->kind == kind &&
           signature_of(*execution.failure) == signature;
  };
}

Diagnosis diagnosis_as_it_is(const Trial& failed) {
  Diagnosis diagnosis{failed, failed.outcome};
  diagnosis.trigger.ops = failed.traits.ops;
  if (failed.execution.failure) diagnosis.signature = signature_of(*failed.execution.failure);
  return diagnosis;
}

Diagnoses diagnose(const Trial& failed, const CaseVerdict& verdict, CachedRunner& runner) {
  Diagnoses found;
  do {
    SharedDiagnosis next = failed.execution.failure
                               ? diagnose_failure(failed, found, runner)
                               : diagnose_outputs(failed, verdict, found, runner);
    if (!found.empty() && !(next->repeats_alone && next->shrunk)) break;
    found.push_back(std::move(next));
  } while (!verdict.hypothesis && found.size() < kMostFaultsInACase && !runner.out_of_time() &&
           has_another_fault(failed, verdict.outcome, found, runner.policy()));
  return found;
}

}  // namespace opdiff

#include "harness/diagnose/explain.h"

#include <algorithm>

#include "harness/diagnose/signature.h"
#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

bool has_operators_of(const Diagnosis& known, const Trial& trial) {
  if (!trial.spec || !known.trial.spec) return known.trial.family() == trial.family();
  return std::ranges::includes(trial.traits.ops, known.trigger.ops);
}

// An unshrunk case, or one that needs an earlier case, has no conditions to go by.
bool meets_conditions_of(const Diagnosis& known, const Trial& trial) {
  return trial.spec && known.trial.spec && known.shrunk && known.repeats_alone &&
         known.trigger.matches(trial.traits);
}

std::optional<size_t> first_of(const Diagnoses& known,
                               const std::function<bool(const Diagnosis&)>& test) {
  for (size_t place = 0; place < known.size(); ++place) {
    if (known[place] && test(*known[place])) return place;
  }
  return std::nullopt;
}

std::optional<size_t> explaining_failure(const Diagnoses& known, const Trial& trial,
                                         const AccuracyPolicy& policy) {
  const std::string signature = signature_of(*trial.execution.failure);
  const std::optional<size_t> alike = first_of(known, [&](const Diagnosis& each) {
    const bool is_alike = (each.outcome == trial.outcome && each.signature == signature) ||
                          (each.damages_memory && trial.outcome == Outcome::kCrash);
    return is_alike && meets_conditions_of(each, trial);
  });
  return alike ? alike : first_of(known, [&](const Diagnosis& each) {
    return is_refused_because_of(each, trial, policy);
  });
}

}  // namespace

bool is_refused_because_of(const Diagnosis& cause, const Trial& trial,
                           const AccuracyPolicy& policy) {
  if (trial.outcome != Outcome::kRefused || !cause.has_wrong_form() ||
      trial.graph().nodes.size() <= cause.trial.graph().nodes.size())
    return false;
  // A named fault without conditions also reaches the nodes that a stage adds around its own.
  const bool is_everywhere = cause.hypothesis && !cause.trigger.is_specific();
  if (!is_everywhere && !meets_conditions_of(cause, trial)) return false;
  return cause.hypothesis ? HypothesisTester(trial, policy).invalidates(*cause.hypothesis)
                          : cause.trigger.is_specific();
}

Explanation hypotheses_for(const Trial& trial, const Diagnoses& known) {
  Explanation all;
  for (const SharedDiagnosis& each : known) {
    if (!each || !each->hypothesis || !has_operators_of(*each, trial)) continue;
    append(all, forms_of_cause(*each->hypothesis));
    append(all, each->beside);
  }
  return all;
}

std::optional<size_t> explaining(const Diagnoses& known, const Trial& trial, Outcome outcome,
                                 const AccuracyPolicy& policy) {
  if (trial.execution.failure) return explaining_failure(known, trial, policy);
  if (trial.is_held_to_host) return std::nullopt;
  // One hypothesis may give the same outputs as another fault, so its conditions must hold too.
  Diagnoses expected = known;
  std::ranges::replace_if(
      expected,
      [&](const SharedDiagnosis& each) {
        return each && each->outcome == Outcome::kMismatch && each->trial.spec && trial.spec &&
               !each->trigger.matches_but_for_visibility(trial.traits);
      },
      nullptr);
  Explanation hypotheses = hypotheses_for(trial, expected);
  // A graver fault may fit a milder case by chance, and its verdict says that it has none.
  std::erase_if(hypotheses, [&](const FaultHypothesis* each) { return each->outcome < outcome; });
  const bool has_candidate = std::ranges::count(hypotheses, outcome, &FaultHypothesis::outcome) > 0;
  if (const auto account =
          has_candidate ? HypothesisTester(trial, policy).account(hypotheses) : std::nullopt) {
    const FaultHypothesis& cause = gravest(*account);
    const auto named = first_of(expected, [&](const Diagnosis& each) {
      return each.outcome == outcome && each.hypothesis &&
             have_one_cause(*each.hypothesis, cause) && has_operators_of(each, trial);
    });
    if (named) return named;
  }
  const bool has_wrong_form = trial.deviations.at(0).kind != Deviation::Kind::kValues;
  return first_of(known, [&](const Diagnosis& each) {
    // A later node may turn a wrong shape into wrong values.
    const bool is_alike = each.has_wrong_form() == has_wrong_form ||
                          (each.has_wrong_form() && trial.traits.ops != each.trigger.ops);
    return each.outcome == outcome && !each.hypothesis && is_alike &&
           meets_conditions_of(each, trial);
  });
}

}  // namespace opdiff

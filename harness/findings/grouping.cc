#include "harness/findings/grouping.h"

#include <algorithm>

#include "harness/diagnose/explain.h"
#include "harness/findings/harm.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/schema/registry.h"

namespace opdiff {
namespace {

// The keys that a shrunk case cannot lose, so that removing any one of them is a cure.
std::set<std::string> curing_keys(const Diagnosis& diagnosis) {
  std::set<std::string> keys;
  for (const Feature& feature : features_in(*diagnosis.trial.spec)) {
    const FeatureFlags flags = flags_of(feature);
    if (!flags.is_required && !flags.is_incidental) keys.insert(feature.key);
  }
  return keys;
}

std::set<std::string> kinds_of(const Diagnosis& diagnosis) {
  return {diagnosis.trigger.ops.begin(), diagnosis.trigger.ops.end()};
}

// Taking a pattern apart cures a wrong fusion. Each form of the pattern then has another symptom,
// and may fit another hypothesis.
bool are_wrong_in_one_pattern(const Diagnosis& a, const Diagnosis& b) {
  return a.outcome == Outcome::kMismatch && b.outcome == Outcome::kMismatch && a.shrunk &&
         b.shrunk && !a.stored_words && !b.stored_words &&
         std::min(a.trigger.ops.size(), b.trigger.ops.size()) > 1 && kinds_of(a) == kinds_of(b);
}

bool is_unnamed_fault(const Diagnosis& diagnosis) {
  return !diagnosis.hypothesis && diagnosis.trial.spec && diagnosis.shrunk &&
         diagnosis.repeats_alone;
}

// Whether every change that cures `general` also cures `special`.
bool cures_include(const Diagnosis& general, const Diagnosis& special) {
  if (!general.trigger.matches_but_for_visibility(special.trial.traits)) return false;
  if (general.trigger.is_exact && general.trigger.is_specific()) return true;
  // Conditions that leave some cures out are not enough, so the keys must agree too.
  const std::set<std::string> keys = curing_keys(general);
  const std::set<std::string> more = curing_keys(special);
  return keys.empty() ? more.empty() && !(general.trigger.is_exact && special.trigger.is_specific())
                      : std::ranges::includes(more, keys);
}

// Whether `special` needs the named fault, which then shows in a way that its hypothesis lacks.
bool is_symptom_of_named(const Diagnosis& named, const Diagnosis& special,
                         const AccuracyPolicy& policy) {
  if (special.outcome != Outcome::kMismatch || named.outcome != Outcome::kMismatch) return false;
  // A generic name may fit only some of the cases that need one combination of features.
  if (named.hypothesis->is_generic() && !special.hypothesis &&
      named.trigger.ops == special.trigger.ops && curing_keys(named).size() > 1 &&
      curing_keys(named) == curing_keys(special))
    return true;
  if (!named.trigger.matches_but_for_visibility(special.trial.traits)) return false;
  // A fault that every case has cannot be shrunk away, so it proves nothing by being there.
  const bool can_be_cured = !curing_keys(named).empty() || named.trigger.is_specific() ||
                            named.trigger.ops != special.trigger.ops;
  return can_be_cured && HypothesisTester(special.trial, policy).affects(*named.hypothesis);
}

// Whether a named fault gives the very outputs that `milder` took for a reading or a precision.
bool looks_like(const Diagnosis& named, const Diagnosis& milder, const AccuracyPolicy& policy) {
  return named.outcome == Outcome::kMismatch && named.trial.spec && !milder.stored_words &&
         named.trigger.matches_but_for_visibility(milder.trial.traits) &&
         HypothesisTester(milder.trial, policy).fits({named.hypothesis});
}

// Whether `special` is `general` under more conditions, or a consequence of it.
bool is_symptom_of(const Diagnosis& general, const Diagnosis& special,
                   const AccuracyPolicy& policy) {
  if (!general.trial.spec || !special.trial.spec || !general.shrunk) return false;
  // Memory that one case damaged can crash any later case.
  if (!special.repeats_alone) return special.outcome == Outcome::kCrash && general.damages_memory;
  if (!general.repeats_alone) return false;
  // In the smallest cases, a fault without a name may give what some hypothesis does.
  if (special.hypothesis) {
    const bool is_telling =
        general.trigger.is_specific() || (special.outcome == Outcome::kImprecise &&
                                          general.symptom && general.symptom->is_specific());
    return general.symptom && general.trigger.is_exact && is_telling &&
           general.has_wrong_form() == special.has_wrong_form() &&
           general.trigger.matches_but_for_visibility(special.trial.traits);
  }
  if (is_refused_because_of(general, special.trial, policy)) return true;
  if (general.hypothesis) return is_symptom_of_named(general, special, policy);
  const bool is_overrun = (general.damages_memory || special.damages_memory) &&
                          std::max(general.outcome, special.outcome) <= Outcome::kCrash;
  if (!special.shrunk)
    return general.outcome == special.outcome && general.signature == special.signature &&
           general.trigger.matches(special.trial.traits);
  if (is_overrun && general.trigger.ops == special.trigger.ops && !curing_keys(general).empty())
    return std::ranges::includes(curing_keys(special), curing_keys(general));
  // A backend that gives another reason has another cause, though the first may apply as well.
  const bool has_other_reason =
      general.outcome >= Outcome::kFallback && general.signature != special.signature;
  return general.outcome == special.outcome && !has_other_reason && cures_include(general, special);
}

bool have_one_symptom(const Diagnosis& a, const Diagnosis& b) {
  if (!a.symptom || !b.symptom) return a.signature == b.signature;
  return a.symptom->kind == b.symptom->kind &&
         std::abs(a.symptom->number - b.symptom->number) <= std::abs(a.symptom->number) / 100;
}

// For two faults without names, whose cases need not meet each other's conditions.
bool have_the_same_cures(const Diagnosis& a, const Diagnosis& b) {
  // Operators often share a kernel, or a check of their arguments.
  const bool are_chains = a.trigger.ops.size() > 1 && b.trigger.ops.size() > 1;
  if ((are_chains || a.trigger.ops.size() == b.trigger.ops.size()) && a.trigger.is_specific() &&
      a.trigger.cures() == b.trigger.cures() &&
      (a.outcome < Outcome::kFallback || a.signature == b.signature ||
       a.trigger.ops != b.trigger.ops))
    return true;
  if (are_chains) return a.signature == b.signature && kinds_of(a) == kinds_of(b);
  // A symptom that few faults have is as good as a name.
  if (a.symptom && a.symptom->is_specific() && !a.has_wrong_form() && kinds_of(a) == kinds_of(b) &&
      have_one_symptom(a, b))
    return true;
  if (a.trial.family() != b.trial.family() || a.signature != b.signature) return false;
  // One limit on the sizes has several descriptions.
  const auto limits_a_length = [](const Diagnosis& each) {
    return std::ranges::any_of(each.trigger.conditions, &Condition::limits_a_length);
  };
  const bool both_limit_lengths = limits_a_length(a) && limits_a_length(b);
  // Two forms of one operator may offer different choices, and need keys of their own.
  if (a.trigger.ops != b.trigger.ops) {
    const auto cures_b = [&](const std::string& key) { return curing_keys(b).contains(key); };
    if (both_limit_lengths && std::ranges::any_of(curing_keys(a), cures_b)) return true;
    return a.trigger.is_specific() && std::ranges::equal(a.trigger.cures(), b.trigger.cures(), {},
                                                         &Condition::trait, &Condition::trait);
  }
  // Inexact conditions leave some cures out.
  return curing_keys(a) == curing_keys(b) && (!a.trigger.is_exact || !b.trigger.is_exact ||
                                              (!curing_keys(a).empty() && both_limit_lengths));
}

// The operators of one family, such as the reductions, often share the code that reads an
// attribute.
bool have_one_name_in_one_family(const Diagnosis& a, const Diagnosis& b) {
  const auto family_of = [](const FaultHypothesis& hypothesis) {
    const Operator* op =
        hypothesis.op_types.empty() ? nullptr : find_operator(hypothesis.op_types[0]);
    return op ? op->family : "";
  };
  return a.hypothesis->cause.id == b.hypothesis->cause.id && !family_of(*a.hypothesis).empty() &&
         family_of(*a.hypothesis) == family_of(*b.hypothesis) &&
         a.trigger.cures() == b.trigger.cures();
}

// The clearest diagnosis of a finding comes first. Among equals it is the earliest, since that one
// is the same however a campaign is split into shards.
auto clarity_of(const Diagnosis& each) {
  const bool is_vague = each.outcome == Outcome::kCrash && each.damages_memory;
  return std::tuple(!each.shrunk || !each.repeats_alone, each.outcome, !each.hypothesis,
                    each.trigger.ops.size(), !each.trial.traits.deprecated_operator.empty(),
                    is_vague || !each.trigger.is_exact, each.trigger.is_specific());
}

// Other operators or outcomes than the known ones are news, even if they have a known cause. So are
// outputs that a known named fault does not give.
bool is_known(const Finding& finding, const DiagnosisLog& log) {
  return std::ranges::all_of(finding.entries, [&](size_t place) {
    const Diagnosis& own = *log[place].diagnosis;
    return log[place].sighting.lost_cases == 0 &&
           std::ranges::any_of(finding.entries, [&](size_t other) {
             const Diagnosis& known = *log[other].diagnosis;
             return log[other].sighting.is_known &&
                    (known.damages_memory ||
                     (known.outcome == own.outcome && known.trial.family() == own.trial.family() &&
                      (own.hypothesis || !known.hypothesis)));
           });
  });
}

}  // namespace

Features needed_by(const Spec& shrunk) {
  Features features = features_in(shrunk);
  std::erase_if(features, [&](const Feature& feature) {
    const FeatureFlags flags = flags_of(feature);
    return feature.family != shrunk.family() || flags.is_required || flags.is_around_operator ||
           flags.is_default_entry;
  });
  if (features.size() > 1)
    std::erase_if(features,
                  [](const Feature& feature) { return flags_of(feature).is_last_resort; });
  return features;
}

bool have_one_cause(const Diagnosis& a, const Diagnosis& b, const AccuracyPolicy& policy) {
  // An earlier release has grouped these already.
  if (a.stored_words && b.stored_words) return a.stored_words->id == b.stored_words->id;
  if (are_wrong_in_one_pattern(a, b)) return true;
  if (a.hypothesis && b.hypothesis) {
    if (a.outcome != b.outcome) return looks_like(a, b, policy) || looks_like(b, a, policy);
    // A name that is false in some cases may be a chance fit to the other fault.
    if ((!b.trigger.is_exact && a.trigger.is_exact && is_symptom_of_named(a, b, policy)) ||
        (!a.trigger.is_exact && b.trigger.is_exact && is_symptom_of_named(b, a, policy)))
      return true;
    // Small cases fit several precisions, so there the conditions decide.
    return have_one_cause(*a.hypothesis, *b.hypothesis) || have_one_name_in_one_family(a, b) ||
           (a.outcome == Outcome::kImprecise && a.trigger.ops == b.trigger.ops && a.trial.spec &&
            (a.trigger.matches(b.trial.traits) || b.trigger.matches(a.trial.traits)));
  }
  if (is_symptom_of(a, b, policy) || is_symptom_of(b, a, policy)) return true;
  if (a.hypothesis || b.hypothesis || a.outcome != b.outcome) return false;
  if (is_unnamed_fault(a) && is_unnamed_fault(b)) return have_the_same_cures(a, b);
  if (!a.repeats_alone && !b.repeats_alone && a.outcome == Outcome::kCrash) return true;
  // Without conditions, there is only the symptom to go by.
  return !is_unnamed_fault(a) && !is_unnamed_fault(b) && a.trial.family() == b.trial.family() &&
         have_one_symptom(a, b);
}

Finding finding_of(const DiagnosisLog& log, size_t place) {
  Finding finding(*log[place].diagnosis);
  finding.found_in = log[place].found_in;
  finding.sighting = log[place].sighting;
  finding.entries = {place};
  if (finding.stored_words) finding.families = finding.stored_words->families;
  return finding;
}

std::vector<Finding> group_findings(const DiagnosisLog& log, const AccuracyPolicy& policy) {
  std::vector<size_t> order;
  for (size_t place = 0; place < log.size(); ++place) {
    if (!log[place].is_spare && place_in(log, *log[place].diagnosis) == place)
      order.push_back(place);
  }
  std::ranges::stable_sort(order, {}, [&](size_t k) { return clarity_of(*log[k].diagnosis); });
  std::vector<Finding> findings;
  for (const size_t place : order) {
    const LogEntry& entry = log[place];
    const auto same = std::ranges::find_if(findings, [&](const Finding& finding) {
      return std::ranges::any_of(finding.diagnoses(), [&](const Diagnosis* member) {
        return have_one_cause(*member, *entry.diagnosis, policy);
      });
    });
    if (same == findings.end()) {
      findings.push_back(finding_of(log, place));
      continue;
    }
    same->others.push_back(entry.diagnosis);
    same->entries.push_back(place);
    same->sighting.add(entry.sighting);
    const std::string family = entry.diagnosis->trial.family();
    if (!contains(same->families, family) && entry.diagnosis->repeats_alone &&
        entry.diagnosis->trigger.ops.size() <= same->trigger.ops.size())
      same->families.push_back(family);
  }
  for (Finding& finding : findings) finding.sighting.is_known = is_known(finding, log);
  sort_by_harm(findings);
  return findings;
}

}  // namespace opdiff

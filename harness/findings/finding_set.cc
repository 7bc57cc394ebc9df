#include "harness/findings/finding_set.h"

#include <algorithm>

#include "harness/diagnose/signature.h"
#include "harness/findings/duplicates.h"
#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

// These keep a long campaign's memory bounded. What is forgotten is diagnosed again.
constexpr size_t kMostTriggers = 16;
constexpr size_t kMostConsequences = 48;

// Whether a known fault may also show as `hypothesis`. For example, one kernel of a backend may
// round its results where another keeps them wide.
bool stands_in_for(const FaultHypothesis& hypothesis, const FaultHypothesis& known) {
  if (!have_one_cause(hypothesis, known)) return false;
  return known.precision ? hypothesis.precision &&
                               hypothesis.precision->accumulator == known.precision->accumulator
                         : hypothesis.op_types == known.op_types;
}

void absorb(Finding& known, const Finding& fresh) {
  for (const std::string& family : fresh.families) {
    if (!contains(known.families, family)) known.families.push_back(family);
  }
  if (!fresh.shrunk) return;
  for (const Trigger& more : fresh.triggers) {
    if (std::ranges::none_of(known.triggers,
                             [&](Trigger& trigger) { return trigger.absorb(more); }))
      known.triggers.push_back(more);
    // The oldest trigger is dropped, except for the first, which has the finding's own case.
    if (known.triggers.size() > kMostTriggers) known.triggers.erase(known.triggers.begin() + 1);
  }
}

}  // namespace

Explanation FindingSet::hypotheses_for(const Trial& trial) const {
  Explanation known;
  for (const auto& [finding, place] : diagnoses()) {
    if (!finding->hypothesis || finding->outcome == Outcome::kDisputed || !finding->covers(trial))
      continue;
    for (const FaultHypothesis& hypothesis : all_hypotheses()) {
      if (stands_in_for(hypothesis, *finding->hypothesis)) known.push_back(&hypothesis);
    }
  }
  return known;
}

std::optional<size_t> FindingSet::recognise(const Trial& trial,
                                            const AccuracyPolicy& policy) const {
  std::string signature;
  const FaultHypothesis* hypothesis = nullptr;
  if (trial.execution.failure) {
    signature = signature_of(*trial.execution.failure);
  } else if (const auto explanation =
                 HypothesisTester(trial, policy).account(hypotheses_for(trial))) {
    hypothesis = &gravest(*explanation);
  }
  for (const auto& [finding, place] : diagnoses()) {
    const bool same = hypothesis
                          ? finding->hypothesis && have_one_cause(*finding->hypothesis, *hypothesis)
                          : !finding->hypothesis && finding->outcome == trial.outcome &&
                                finding->signature == signature;
    // A finding that needs an earlier case has no conditions, so it would match every failure of
    // its kind.
    if (same && (hypothesis || finding->repeats_alone) && finding->covers(trial)) return place;
  }
  return std::nullopt;
}

bool FindingSet::has_met(const FaultHypothesis& hypothesis) const {
  return std::ranges::any_of(findings_, [&](const Finding& finding) {
    return finding.hypothesis && have_one_cause(*finding.hypothesis, hypothesis);
  });
}

bool FindingSet::is_new(const Finding& finding) const {
  return std::ranges::all_of(findings_, [&](const Finding& known) {
    return relation_between(known, finding) == Relation::kNone;
  });
}

size_t FindingSet::learn(Finding finding) {
  for (const Relation wanted : {Relation::kSame, Relation::kConsequence}) {
    for (size_t place = 0; place < findings_.size(); ++place) {
      if (relation_between(findings_[place], finding) != wanted) continue;
      if (wanted == Relation::kSame) {
        absorb(findings_[place], finding);
      } else {
        if (consequences_.size() == kMostConsequences) consequences_.erase(consequences_.begin());
        consequences_.emplace_back(std::move(finding), place);
      }
      return place;
    }
  }
  return restore(std::move(finding));
}

void FindingSet::learn_from_completed(const Trial& trial) {
  for (Finding& finding : findings_) {
    if (!finding.trial.execution.failure || !finding.repeats_alone) continue;
    for (Trigger& trigger : finding.triggers) trigger.add_passing_case(trial.traits);
  }
}

std::vector<std::pair<const Finding*, size_t>> FindingSet::diagnoses() const {
  std::vector<std::pair<const Finding*, size_t>> all;
  for (const Finding& finding : findings_) all.emplace_back(&finding, all.size());
  for (const auto& [finding, place] : consequences_) all.emplace_back(&finding, place);
  return all;
}

const FaultHypothesis& gravest(const Explanation& explanation) {
  return **std::ranges::min_element(explanation, {}, &FaultHypothesis::outcome);
}

}  // namespace opdiff

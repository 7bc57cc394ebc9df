#include "harness/judge/knowledge.h"

#include <algorithm>

#include "harness/judge/kinship.h"
#include "harness/judge/signature.h"
#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

// These keep a long campaign's memory bounded. What is forgotten is diagnosed again.
constexpr size_t kMostTriggers = 16;
constexpr size_t kMostConsequences = 48;

// One kernel may round its results, where the next keeps them wide.
bool stands_in_for(const Variant& variant, const Variant& known) {
  if (!say_the_same(variant, known)) return false;
  return known.precision
             ? variant.precision && variant.precision->accumulator == known.precision->accumulator
             : variant.op_types == known.op_types;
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
    // The first has the finding's own case. Of the others, the oldest makes room.
    if (known.triggers.size() > kMostTriggers) known.triggers.erase(known.triggers.begin() + 1);
  }
}

}  // namespace

Explanation Knowledge::variants_for(const Trial& trial) const {
  Explanation known;
  for (const auto& [finding, place] : diagnoses()) {
    if (!finding->variant || finding->outcome == Outcome::kDisputed || !finding->covers(trial))
      continue;
    for (const Variant& variant : all_variants()) {
      if (stands_in_for(variant, *finding->variant)) known.push_back(&variant);
    }
  }
  return known;
}

std::optional<size_t> Knowledge::recognise(const Trial& trial, const Standard& standard) const {
  std::string signature;
  const Variant* variant = nullptr;
  if (trial.execution.failure) {
    signature = signature_of(*trial.execution.failure);
  } else if (const auto explanation = Explainer(trial, standard).account(variants_for(trial))) {
    variant = &gravest(*explanation);
  }
  for (const auto& [finding, place] : diagnoses()) {
    const bool same = variant ? finding->variant && say_the_same(*finding->variant, *variant)
                              : !finding->variant && finding->outcome == trial.outcome &&
                                    finding->signature == signature;
    // One that needs an earlier case has no trigger, and would take in every other of its kind.
    if (same && (variant || finding->repeats_alone) && finding->covers(trial)) return place;
  }
  return std::nullopt;
}

bool Knowledge::has_met(const Variant& variant) const {
  return std::ranges::any_of(findings_, [&](const Finding& finding) {
    return finding.variant && say_the_same(*finding.variant, variant);
  });
}

bool Knowledge::is_new(const Finding& finding) const {
  return std::ranges::all_of(
      findings_, [&](const Finding& known) { return kinship(known, finding) == Kinship::kNone; });
}

size_t Knowledge::learn(Finding finding) {
  for (const Kinship wanted : {Kinship::kSame, Kinship::kConsequence}) {
    for (size_t place = 0; place < findings_.size(); ++place) {
      if (kinship(findings_[place], finding) != wanted) continue;
      if (wanted == Kinship::kSame) {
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

void Knowledge::learn_from_completed(const Trial& trial) {
  for (Finding& finding : findings_) {
    if (!finding.trial.execution.failure || !finding.repeats_alone) continue;
    for (Trigger& trigger : finding.triggers) trigger.spare(trial.traits);
  }
}

std::vector<std::pair<const Finding*, size_t>> Knowledge::diagnoses() const {
  std::vector<std::pair<const Finding*, size_t>> all;
  for (const Finding& finding : findings_) all.emplace_back(&finding, all.size());
  for (const auto& [finding, place] : consequences_) all.emplace_back(&finding, place);
  return all;
}

const Variant& gravest(const Explanation& explanation) {
  return **std::ranges::min_element(explanation, {}, &Variant::outcome);
}

}  // namespace opdiff

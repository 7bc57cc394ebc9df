#include "harness/judge/finding.h"

#include <algorithm>

#include "harness/judge/signature.h"
#include "harness/judge/symptom.h"
#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

// A precision or a reading holds for a whole backend, whatever made it visible.
bool is_unconditional(const Finding& finding) {
  return finding.variant && finding.outcome != Outcome::kMismatch;
}

std::string pattern_of(const Trial& trial) {
  if (!trial.spec || trial.spec->stages.size() < 2) return "";
  Strings ops;
  for (const Stage& stage : trial.spec->stages) ops.push_back(stage.op);
  return fmt::format(", in the graph pattern {}", join(ops, " then "));
}

}  // namespace

std::string Finding::cause() const {
  std::string text = headline;
  if (!is_unconditional(*this)) {
    const Strings conditions = triggers.empty() ? Strings{} : triggers.front().texts();
    if (!conditions.empty()) text += " when " + join(conditions, " and ");
    text += pattern_of(trial);
  }
  if (trial.execution.failure && outcome == Outcome::kRefused)
    text += ": " + gist_of(trial.execution.failure->message);
  if (!repeats_alone) text += " (did not repeat in a fresh process)";
  return shrunk ? text : text + " (time ran out before it was shrunk)";
}

std::string Finding::evidence() const {
  if (!trial.execution.failure) return describe_deviation(trial);
  const Failure& failure = *trial.execution.failure;
  return trimmed(failure.message + "\n" + failure.last_output);
}

bool Finding::covers(const Trial& other) const {
  if (outcome == Outcome::kDisputed) return true;
  if (is_unconditional(*this)) {
    return contains(families, other.family()) ||
           std::ranges::any_of(
               families, [&](const std::string& op) { return other.traits.ops.contains(op); });
  }
  return std::ranges::any_of(triggers,
                             [&](const Trigger& trigger) { return trigger.matches(other.traits); });
}

bool Finding::absorb(const Finding& other) {
  if (outcome != other.outcome || signature != other.signature ||
      repeats_alone != other.repeats_alone)
    return false;
  if ((variant == nullptr) != (other.variant == nullptr) ||
      (variant && variant->cause != other.variant->cause))
    return false;
  if (is_unconditional(*this)) {
    if (!contains(families, other.families.front())) families.push_back(other.families.front());
    return true;
  }
  if (families != other.families || triggers.empty() || other.triggers.empty()) return false;
  if (telling && other.telling && headline != other.headline && cause() != other.cause() &&
      trial.deviations.front().kind == Deviation::Kind::kValues) {
    return false;
  }
  for (Trigger& trigger : triggers) {
    if (trigger.absorb(other.triggers.front())) return true;
  }
  // The same words, or a case that this finding already covers, need no second finding.
  if (cause() != other.cause() && !covers(other.trial) && other.shrunk) return false;
  triggers.push_back(other.triggers.front());
  return true;
}

Explanation Knowledge::variants_for(const Trial& trial) const {
  Explanation known;
  for (const Finding& finding : findings_) {
    if (!finding.variant || !finding.covers(trial)) continue;
    // Variants with one cause differ only in the node that they edit.
    for (const Variant& variant : all_variants()) {
      if (variant.cause == finding.variant->cause && variant.op_types == finding.variant->op_types)
        known.push_back(&variant);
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
  for (size_t i = 0; i < findings_.size(); ++i) {
    const Finding& finding = findings_[i];
    const bool same = variant ? finding.variant && finding.variant->cause == variant->cause
                              : !finding.variant && finding.outcome == trial.outcome &&
                                    finding.signature == signature;
    if (same && finding.covers(trial)) return i;
  }
  return std::nullopt;
}

bool Knowledge::is_new(const Finding& finding) const {
  return std::ranges::none_of(findings_, [&](const Finding& known) {
    return known.outcome == finding.outcome && known.families == finding.families &&
           Finding(known).absorb(finding);
  });
}

size_t Knowledge::learn(Finding finding) {
  for (size_t i = 0; i < findings_.size(); ++i) {
    if (findings_[i].absorb(finding)) return i;
  }
  findings_.push_back(std::move(finding));
  return findings_.size() - 1;
}

const Variant& gravest(const Explanation& explanation) {
  return **std::ranges::min_element(explanation, {}, &Variant::outcome);
}

}  // namespace opdiff

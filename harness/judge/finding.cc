#include "harness/judge/finding.h"

#include <algorithm>

#include "fuzz/features.h"
#include "harness/judge/signature.h"
#include "harness/judge/symptom.h"
#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

constexpr size_t kLongestTriggersText = 130;

// Variants with one cause differ only in the node that they edit. A backend that stores a coarse
// type shows that in several ways.
bool say_the_same(const Variant& a, const Variant& b) {
  const auto storage = [](const Variant& variant) {
    return variant.precision ? variant.precision->storage : std::nullopt;
  };
  return a.cause == b.cause || (storage(a) && storage(a) == storage(b));
}

// Those that no other one takes in.
std::string triggers_text(const std::vector<Trigger>& triggers) {
  if (std::ranges::find(triggers, "", &Trigger::text) != triggers.end()) return "";
  Strings texts;
  for (const Trigger& trigger : triggers) {
    const bool taken_in = std::ranges::any_of(triggers, [&](const Trigger& other) {
      return &other != &trigger && other.matches_case_of(trigger) &&
             (&other < &trigger || !trigger.matches_case_of(other));
    });
    if (!taken_in && !contains(texts, trigger.text())) texts.push_back(trigger.text());
  }
  if (texts.empty() && !triggers.empty()) return triggers.front().text();
  std::ranges::stable_sort(texts, {}, &std::string::size);
  const size_t count = texts.size();
  while (texts.size() > 1 && join(texts, ", or ").size() > kLongestTriggersText) texts.pop_back();
  return join(texts, ", or ") + (texts.size() < count ? ", among others" : "");
}

// Many variants give the same wrong shape, so there the circumstances count for more than the name.
bool has_same_wrong_shape(const Finding& a, const Finding& b) {
  const auto has_wrong_shape = [](const Finding& finding) {
    return !finding.triggers.empty() && !finding.triggers.front().text().empty() &&
           !finding.trial.deviations.empty() &&
           finding.trial.deviations.front().kind == Deviation::Kind::kShape &&
           finding.outcome == Outcome::kMismatch;
  };
  return has_wrong_shape(a) && has_wrong_shape(b) && a.covers(b.trial) && b.covers(a.trial);
}

// A wrong fusion or memory plan has as many symptoms as the pattern has forms.
bool are_about_one_pattern(const Finding& a, const Finding& b) {
  const auto kinds = [](const Finding& finding) {
    return std::set(finding.trial.traits.ops.begin(), finding.trial.traits.ops.end());
  };
  return a.outcome == Outcome::kMismatch && a.trial.traits.ops.size() > 1 &&
         b.trial.traits.ops.size() > 1 && kinds(a) == kinds(b);
}

// What two shrunk cases of one fault share, even where their sizes and values differ.
bool need_the_same_features(const Spec& a, const Spec& b) {
  const auto keys = [](const Spec& spec) {
    Features features = forms_of(spec);
    for (const Stage& stage : spec.stages) features.merge(features_of(stage));
    std::set<std::string> names;
    for (const Feature& feature : features) {
      if (!is_one_of(feature.key, {"scales", "sizes", "axes", "calls", "dynamic"}))
        names.insert(feature.key == "type" ? feature.key : feature.text());
    }
    return names;
  };
  return !keys(a).empty() && keys(a) == keys(b);
}

}  // namespace

std::string Finding::cause() const {
  std::string text = headline;
  if (needs_rare_values) text += " for some values";
  if (outcome != Outcome::kDisputed) text = trimmed(text + " " + triggers_text(triggers));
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
  // A reading holds for a whole backend, whatever made it visible.
  return outcome == Outcome::kDisputed || trigger_of(other) != nullptr;
}

const Trigger* Finding::trigger_of(const Trial& other) const {
  const auto found = std::ranges::find_if(
      triggers, [&](const Trigger& trigger) { return trigger.matches(other.traits); });
  return found == triggers.end() ? nullptr : &*found;
}

bool Finding::absorb(const Finding& other) {
  if (outcome != other.outcome || signature != other.signature ||
      repeats_alone != other.repeats_alone)
    return false;
  if (has_same_wrong_shape(*this, other) || are_about_one_pattern(*this, other)) {
    triggers.push_back(other.triggers.front());
    return true;
  }
  if ((variant == nullptr) != (other.variant == nullptr) ||
      (variant && !say_the_same(*variant, *other.variant)))
    return false;
  if (variant && outcome != Outcome::kMismatch) {
    // One precision or reading is one finding, in however many operators.
    if (!contains(families, other.families.front())) families.push_back(other.families.front());
    if (outcome == Outcome::kImprecise) append(triggers, other.triggers);
    return true;
  }
  if (families != other.families || triggers.empty() || other.triggers.empty()) return false;
  if ((telling || other.telling) && headline != other.headline &&
      trial.deviations.front().kind == Deviation::Kind::kValues &&
      (telling == other.telling || !covers(other.trial))) {
    return false;
  }
  for (Trigger& trigger : triggers) {
    if (trigger.absorb(other.triggers.front())) return true;
  }
  const Trigger& more = other.triggers.front();
  const bool related = std::ranges::any_of(triggers, [&](const Trigger& trigger) {
    if (outcome == Outcome::kRefused && trigger.shares_a_condition_with(more)) return true;
    return trigger.matches_case_of(more) ||
           (headline == other.headline && more.matches_case_of(trigger)) ||
           need_the_same_features(trigger.shrunk(), more.shrunk());
  });
  if (!related && other.shrunk) return false;
  if (other.shrunk) triggers.push_back(more);
  return true;
}

Explanation Knowledge::variants_for(const Trial& trial) const {
  Explanation known;
  for (const Finding& finding : findings_) {
    if (!finding.variant || !finding.covers(trial)) continue;
    for (const Variant& variant : all_variants()) {
      // One kernel may round its results, where the next keeps them wide.
      const bool is_sibling = finding.variant->precision && finding.variant->precision->storage
                                  ? variant.precision && variant.precision->accumulator ==
                                                             finding.variant->precision->accumulator
                                  : variant.cause == finding.variant->cause &&
                                        variant.op_types == finding.variant->op_types;
      if (is_sibling && say_the_same(variant, *finding.variant)) known.push_back(&variant);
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

    const bool same = variant ? finding.variant && say_the_same(*finding.variant, *variant)
                              : !finding.variant && finding.outcome == trial.outcome &&
                                    finding.signature == signature;
    if (same && finding.covers(trial)) return i;
  }
  return std::nullopt;
}

bool Knowledge::has_met(const Variant& variant) const {
  return std::ranges::any_of(findings_, [&](const Finding& finding) {
    return finding.variant && say_the_same(*finding.variant, variant);
  });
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

void Knowledge::learn_from_completed(const Trial& trial) {
  for (Finding& finding : findings_) {
    if (!finding.trial.execution.failure || !finding.repeats_alone) continue;
    for (Trigger& trigger : finding.triggers) trigger.spare(trial.traits);
  }
}

const Variant& gravest(const Explanation& explanation) {
  return **std::ranges::min_element(explanation, {}, &Variant::outcome);
}

}  // namespace opdiff

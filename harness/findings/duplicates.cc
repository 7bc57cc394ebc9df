#include "harness/findings/duplicates.h"

#include <algorithm>

#include "fuzz/case/features.h"
#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

bool deviates_in(const Finding& finding, Deviation::Kind kind) {
  return !finding.trial.deviations.empty() && finding.trial.deviations.front().kind == kind;
}

// The features of a shrunk case, without those that shrinking keeps whatever the cause is.
std::set<std::string> needed_features(const Spec& shrunk) {
  const Features features = features_in(shrunk);
  std::set<std::string> names;
  for (const Feature& feature : features) {
    const FeatureFlags flags = flags_of(feature);
    if (!flags.is_required && !flags.is_incidental) names.insert(feature.text());
  }
  // A fault that needs other features too shows in any type, so which type it is does not count.
  // Where the type is the only feature, each type may have a faulty kernel of its own.
  if (names.size() > 1 && names.erase("type=" + shrunk.common.text("type")) > 0)
    names.insert("type");
  return names;
}

bool have_related_triggers(const Finding& known, const Finding& fresh) {
  const Trigger& more = fresh.triggers.front();
  const std::set<std::string> features = needed_features(more.shrunk());
  return std::ranges::any_of(known.triggers, [&](const Trigger& trigger) {
    // A symbolic shape may only make a wrong value visible, but it is a separate reason to fall
    // back.
    if (known.outcome == Outcome::kFallback &&
        trigger.shrunk().common.has("dynamic") != more.shrunk().common.has("dynamic"))
      return false;
    const bool is_about_support =
        known.outcome == Outcome::kRefused ||
        (known.outcome == Outcome::kCrash && known.trial.execution.placement.leaves_any());
    if (is_about_support && trigger.shares_a_condition_with(more)) return true;
    return trigger.subsumes(more) || more.subsumes(trigger) || Trigger(trigger).absorb(more) ||
           (!features.empty() && features == needed_features(trigger.shrunk()));
  });
}

bool are_the_same_in_model(const Finding& known, const Finding& fresh) {
  if (known.trial.family() != fresh.trial.family()) return false;
  // If a node under test fails only beside other nodes, it does not matter which those are.
  const bool are_joint =
      known.trial.family() != kNoFamily &&
      std::min(known.trial.graph().nodes.size(), fresh.trial.graph().nodes.size()) > 1;
  if (are_joint && known.trial.execution.failure) return known.signature == fresh.signature;
  if (known.hypothesis) return known.hypothesis == fresh.hypothesis;
  const auto claims = [](const Finding& finding) {
    return std::tuple(finding.headline, finding.reported_triggers(), finding.quoted_message(),
                      finding.needs_rare_values, finding.repeats_alone, finding.shrunk);
  };
  return claims(known) == claims(fresh);
}

bool are_the_same(const Finding& known, const Finding& fresh, Origin origin) {
  if (known.outcome != fresh.outcome) return false;
  if (origin == Origin::kModel) return are_the_same_in_model(known, fresh);
  if (known.signature != fresh.signature) return false;
  const bool same_operator = known.families == fresh.families;
  if (known.hypothesis || fresh.hypothesis) {
    // One precision or reading is one finding, in however many operators.
    return known.hypothesis && fresh.hypothesis &&
           have_one_cause(*known.hypothesis, *fresh.hypothesis) &&
           (same_operator || known.outcome != Outcome::kMismatch);
  }
  if (!same_operator || known.triggers.empty() || fresh.triggers.empty()) return false;
  if ((known.has_specific_symptom || fresh.has_specific_symptom) &&
      deviates_in(known, Deviation::Kind::kValues))
    return known.headline == fresh.headline;
  return !fresh.shrunk || have_related_triggers(known, fresh);
}

bool has_stage_with(const Finding& finding, std::string_view key) {
  return std::ranges::any_of(finding.triggers.front().shrunk().stages,
                             [&](const Stage& stage) { return stage.has(key); });
}

// A wrong fusion or memory plan has another symptom for each form of the pattern. So two findings
// are about one if they have the same kinds of stage, or both need an intermediate output or a
// branch.
bool are_about_one_pattern(const Finding& a, const Finding& b) {
  const auto kinds = [](const Finding& finding) {
    return std::set(finding.trial.traits.ops.begin(), finding.trial.traits.ops.end());
  };
  const auto both_have = [&](std::string_view key) {
    return has_stage_with(a, key) && has_stage_with(b, key);
  };
  return a.trial.traits.ops.size() > 1 && b.trial.traits.ops.size() > 1 &&
         (kinds(a) == kinds(b) || both_have("keep") || both_have("branch"));
}

// Many hypotheses give the same wrong shape, so here the conditions decide, and not the named
// cause.
bool have_one_wrong_shape(const Finding& a, const Finding& b) {
  return deviates_in(a, Deviation::Kind::kShape) && deviates_in(b, Deviation::Kind::kShape) &&
         !a.triggers.front().summary().empty() && a.covers(b.trial) && b.covers(a.trial);
}

bool is_consequence(const Finding& known, const Finding& fresh) {
  if (known.outcome != Outcome::kMismatch || known.triggers.empty() || fresh.triggers.empty())
    return false;
  const bool has_own_logic = fresh.hypothesis && fresh.outcome == Outcome::kMismatch &&
                             !deviates_in(fresh, Deviation::Kind::kShape);
  if (!has_own_logic && contains(fresh.required_faults, known.hypothesis)) return true;
  if (fresh.outcome == Outcome::kRefused) {
    // A later node cannot take the wrong shape.
    return fresh.trial.traits.ops.size() > 1 && deviates_in(known, Deviation::Kind::kShape) &&
           known.covers(fresh.trial);
  }
  if (fresh.outcome != Outcome::kMismatch) return false;
  return are_about_one_pattern(known, fresh) || have_one_wrong_shape(known, fresh) ||
         (!fresh.hypothesis && !known.hypothesis &&
          known.has_specific_symptom != fresh.has_specific_symptom &&
          known.families == fresh.families && have_related_triggers(known, fresh)) ||
         (!fresh.hypothesis && !fresh.has_specific_symptom && !known.hypothesis &&
          known.covers(fresh.trial));
}

}  // namespace

Relation relation_between(const Finding& known, const Finding& fresh, Origin origin) {
  const bool is_campaign = origin == Origin::kCampaign;
  if (is_campaign && !known.repeats_alone) {
    if (fresh.repeats_alone) return Relation::kNone;
    // Memory that an earlier case corrupted can crash any later case.
    if (known.outcome == Outcome::kCrash && fresh.outcome == Outcome::kCrash)
      return Relation::kConsequence;
  }
  if (are_the_same(known, fresh, origin)) return Relation::kSame;
  return is_campaign && is_consequence(known, fresh) ? Relation::kConsequence : Relation::kNone;
}

bool have_one_cause(const FaultHypothesis& a, const FaultHypothesis& b) {
  const auto storage = [](const FaultHypothesis& hypothesis) {
    return hypothesis.precision ? hypothesis.precision->storage : std::nullopt;
  };
  return a.cause.id == b.cause.id || (storage(a) && storage(a) == storage(b));
}

}  // namespace opdiff

#include "harness/diagnose/mismatch.h"

#include <algorithm>

#include "fuzz/ops/recurrent/layers.h"
#include "fuzz/shrink/vary.h"
#include "harness/diagnose/make_finding.h"
#include "harness/diagnose/shrink.h"
#include "harness/diagnose/wording.h"
#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

// Trying every hypothesis on a larger case costs more than shrinking it first.
constexpr int64_t kLargestExplainedAtOnce = 3000;
constexpr int64_t kLongestSmallAxis = 4;
constexpr size_t kReseeds = 3;
constexpr size_t kTrailWitnesses = 6;

bool is_large(const Shape& shape) {
  return !shape.empty() && std::ranges::max(shape) > kLongestSmallAxis;
}

// A stored model cannot be shrunk, so a small case of its operator stands in for it.
bool small_layer_passes(const Trial& stored, CachedRunner& runner) {
  const Tensor& first = stored.built.expected.at(0).at(0);
  const std::optional<Spec> layer = small_layer(stored.family(), stored.graph().format);
  if (!layer || first.type() != ElementType::kFloat32 || !is_large(first.shape())) return false;
  const Trial* small = runner.attempt(*layer);
  return small && small->outcome == Outcome::kPass;
}

// Whether a coarser precision is an implausible cause, although its bound covers the error.
// Rounding float32 to 16 bits shows in the smallest case. So an error that needs a large case, a
// second call or a quantiser nearby is a fault of logic.
bool excuses_too_much(const FaultHypothesis& hypothesis, const Trial& shrunk,
                      CachedRunner& runner) {
  if (!hypothesis.precision || hypothesis.precision->fixed_point_resize) return false;
  if (!shrunk.spec) return !hypothesis.stored_as && small_layer_passes(shrunk, runner);
  if (shrunk.spec->common.has("calls")) return true;
  if (shrunk.traits.has_quantizer_in_chain) return true;
  // If the target declares a 16-bit type, a coarser one is only a little worse. It then shows in
  // few values, and may well need a large case.
  if (hypothesis.stored_as ||
      runner.policy().precision.storage.value_or(ElementType::kFloat32) != ElementType::kFloat32)
    return false;
  const TypeInfo& type = info(shrunk.spec->type());
  return type.is_float() && type.bits >= 32 && std::ranges::any_of(shrunk.built.shapes, is_large);
}

// In this class, a trial is "accounted for" if known faults and disputed readings explain it. The
// `core` is the shrunk case with its reseeded copies, and the `witnesses` are the nearby and larger
// cases that are not accounted for either.
class MismatchDiagnosis {
 public:
  MismatchDiagnosis(const Trial& failed, const FindingSet& known_findings, CachedRunner& runner)
      : failed_(failed), known_findings_(known_findings), runner_(runner) {}

  Finding conclude() {
    const std::optional<Explanation> account = tester(failed_).account(known(failed_));
    if (account) return conclude_accounted(gravest(*account));
    const Explanation first = failed_.output_elements() <= kLargestExplainedAtOnce
                                  ? suspects(failed_, Outcome::kMismatch)
                                  : Explanation{};
    Finding finding = conclude_unaccounted(first.empty() ? nullptr : first.front());
    if (first.empty() || finding.hypothesis || finding.trial.traits.ops.size() < 2) return finding;
    // The first suspect fitted by chance, and shrinking towards it may have kept needless stages.
    Finding freely = conclude_unaccounted(nullptr);
    return freely.trial.traits.ops.size() < finding.trial.traits.ops.size() ? freely : finding;
  }

 private:
  // Shrinks only to cases that `lead` fits, if there is one.
  Finding conclude_unaccounted(const FaultHypothesis* lead) {
    const SameCause is_new = [&](const Trial& trial) { return unaccounted(trial); };
    const Trials trail = shrink_over_values(
        [&](const Trial& trial) { return unaccounted(trial) && (!lead || fits(trial, *lead)); });
    const Trial& shrunk = *trail.back();
    const Trials near = all_neighbours(shrunk, runner_, is_new);
    Trials core{&shrunk};
    append(core, reseeded(shrunk, runner_, is_new, kReseeds, 4 * kReseeds));
    Trials showing = those_of(near, is_new);
    Trials witnesses = showing;
    witnesses.insert(
        witnesses.end(), trail.rbegin() + 1,
        trail.rbegin() + static_cast<int64_t>(std::min(trail.size(), kTrailWitnesses)));
    showing.insert(showing.end(), trail.rbegin(), trail.rend());

    const Trials right = those_of(near, [&](const Trial& trial) {
      return trial.outcome == Outcome::kPass ||
             (trial.outcome == Outcome::kMismatch && !unaccounted(trial));
    });
    const Naming naming = name_cause(core, witnesses, right);
    const bool needs_rare_values =
        shrunk.spec && core.size() <= kReseeds && !naming.hypothesis && !runner_.out_of_time();
    const bool is_imprecise =
        naming.hypothesis && naming.hypothesis->outcome == Outcome::kImprecise;
    const Trials passing = those_of(right, [&](const Trial& trial) {
      if (trial.output_elements() == 0 && shrunk.output_elements() > 0) return false;
      // A case of other sizes has other values, so it may have passed by luck.
      if ((needs_rare_values || is_imprecise) && trial.traits.sizes != shrunk.traits.sizes)
        return false;

      // Where the named fault could not show, a right result says nothing about the trigger.
      return !naming.hypothesis || naming.hypothesis->widens() ||
             could_show(trial, *naming.hypothesis);
    });
    if (naming.hypothesis)
      showing =
          those_of(showing, [&](const Trial& trial) { return fits(trial, *naming.hypothesis); });
    if (naming.has_specific_symptom && shrunk.spec && shrunk.spec->common.has("type")) {
      // A case of another type may well have another fault, so it must have the same symptom.
      showing = those_of(showing, [&](const Trial& trial) {
        return trial.spec->type() == shrunk.spec->type() ||
               specific_symptom({&shrunk, &trial}).has_value();
      });
    }
    Finding finding = make_finding(failed_, shrunk, showing, passing, runner_.out_of_time());
    finding.hypothesis = naming.hypothesis;
    finding.outcome = naming.hypothesis ? naming.hypothesis->outcome : Outcome::kMismatch;
    finding.headline = naming.headline;
    finding.has_specific_symptom = naming.has_specific_symptom;
    finding.states_largest_error = naming.states_largest_error;
    finding.needs_rare_values = needs_rare_values && !naming.has_specific_symptom;
    return finding;
  }

  struct Naming {
    std::string headline;
    const FaultHypothesis* hypothesis = nullptr;
    bool has_specific_symptom = false;
    bool states_largest_error = false;
  };

  // If other seeds do not show the fault, shrinking may have stopped early by bad luck. It then
  // goes on, and tries several seeds for each candidate.
  Trials shrink_over_values(const SameCause& same_cause) {
    Trials trail = shrink(failed_, runner_, same_cause);
    if (reseeded(*trail.back(), runner_, same_cause, kReseeds, kReseeds).size() == kReseeds)
      return trail;
    runner_.try_more_values();
    const Trial* stuck = trail.back();
    trail.pop_back();
    append(trail, shrink(*stuck, runner_, same_cause));
    return trail;
  }

  // For a trial that is accounted for, typically by a disputed reading that has no finding yet.
  Finding conclude_accounted(const FaultHypothesis& hypothesis) {
    const Trials trail = shrink(failed_, runner_, [&](const Trial& trial) {
      if (trial.outcome != Outcome::kMismatch) return false;
      const std::optional<Explanation> account = tester(trial).account(known(trial));
      return account && &gravest(*account) == &hypothesis;
    });
    Finding finding = make_finding(failed_, *trail.back(), trail, {}, runner_.out_of_time());
    finding.hypothesis = &hypothesis;
    finding.outcome = hypothesis.outcome;
    finding.headline = hypothesis.cause.text;
    return finding;
  }

  // Faults of logic are tried before precisions, since a coarse bound would excuse a small fault of
  // logic.
  Naming name_cause(const Trials& core, const Trials& witnesses, const Trials& right) {
    if (const FaultHypothesis* hypothesis =
            best_suspect(Outcome::kMismatch, core, witnesses, right))
      return {hypothesis->cause.text, hypothesis};
    Trials all = core;
    append(all, witnesses);
    std::optional<Symptom> symptom = specific_symptom(all);
    const FaultHypothesis* coarser = symptom && !core.front()->profile
                                         ? nullptr
                                         : best_suspect(Outcome::kImprecise, core, witnesses, {});
    // A difference of one quantisation step fits many symptoms by chance, so a profile comes first.
    if (coarser && (coarser->profile || coarser->any_rounding))
      return {coarser->cause.text, coarser};
    // Witnesses may have other faults as well, and later time steps blur a pattern. So the core is
    // searched alone, if it has enough values.
    const bool has_special_values =
        core.front()->spec && core.front()->spec->common.text("values") == "special";
    if (!symptom && (core.size() > kReseeds || has_special_values))
      symptom = specific_symptom(core);
    if (symptom) return {headline_of(*symptom), nullptr, true};
    // Where a low precision and a new fault of logic meet, shrinking keeps the precision, since
    // every case has it. The witnesses then fit only with both.
    if (!coarser) coarser = best_suspect(Outcome::kImprecise, core, witnesses, {}, true);
    if (!coarser)
      return {headline_of(plain_symptom(core)) +
              (turns_to_nan(*core.front()) ? ", and NaN in a wider layer," : "")};
    return {with_largest_error(coarser->cause.text, core), coarser, false, true};
  }

  // That is how a user meets the fault, and shrinking may have lost it.
  bool turns_to_nan(const Trial& shrunk) {
    if (!shrunk.spec || !shrunk.spec->has_sequence() || makes_nan(shrunk)) return false;
    const Trial* wide = runner_.attempt(with_wide_layers(*shrunk.spec));
    return wide && makes_nan(*wide);
  }

  // A tiny case fits many hypotheses by chance. The true one also fits most larger ones.
  const FaultHypothesis* best_suspect(Outcome outcome, const Trials& core, const Trials& witnesses,
                                      const Trials& right, bool beside_new_logic = false) {
    const FaultHypothesis* best = nullptr;
    std::tuple<int64_t, int64_t, bool> most{-1, 0, false};
    for (const FaultHypothesis* suspect : suspects(*core.front(), outcome)) {
      const bool is_news = !runner_.out_of_time() && !known_findings_.has_met(*suspect);
      const auto fitting = [&](const Trial* trial) { return fits(*trial, *suspect); };
      const Trial& shrunk = *core.front();
      if (!suspect->widens() && !tester(shrunk).rules_out_reference(*suspect, known(shrunk)))
        continue;
      // Skip a hypothesis whose bound is too wide to reject anything. "Any sound rounding" is
      // exempt, since the case would pass without --profile.
      if (is_news && !suspect->any_rounding && !tester(shrunk).is_conclusive_under(*suspect))
        continue;
      if ((is_news && excuses_too_much(*suspect, shrunk, runner_)) ||
          !std::ranges::all_of(core, fitting))
        continue;
      const int64_t count = std::ranges::count_if(witnesses, [&](const Trial* trial) {
        return fitting(trial) || (beside_new_logic && fits_with_new_logic(*trial, *suspect));
      });
      if (4 * count < 3 * std::ssize(witnesses)) continue;
      // Among those that fit equally many, prefer the one that the fewest right cases contradict,
      // and then one that the backend is known to have.
      const int64_t exceptions = std::ranges::count_if(
          right, [&](const Trial* trial) { return could_show(*trial, *suspect); });
      const std::tuple score{count, -exceptions, known_findings_.has_met(*suspect)};
      if (score <= most) continue;
      best = suspect;
      most = score;
      // Precisions run from tightest to loosest, and a looser one always fits too. So stop at one
      // that fits every witness, or that the outputs' digits or an earlier finding support.
      const bool is_settled = count == std::ssize(witnesses) || suspect->stored_as || !is_news;
      if (outcome == Outcome::kImprecise && is_settled) break;
    }
    return best;
  }

  bool unaccounted(const Trial& trial) {
    if (trial.outcome != Outcome::kMismatch) return false;
    const auto [entry, is_new] = unaccounted_.try_emplace(&trial);
    if (is_new) entry->second = !tester(trial).account(known(trial));
    return entry->second;
  }
  bool fits(const Trial& trial, const FaultHypothesis& hypothesis) {
    return tester(trial).fits_beside(hypothesis, known(trial));
  }
  bool fits_with_new_logic(const Trial& trial, const FaultHypothesis& hypothesis) {
    if (trial.output_elements() > kLargestExplainedAtOnce) return false;
    Explanation both = known(trial);
    both.push_back(&hypothesis);
    return !tester(trial).suspects(Outcome::kMismatch, both).empty();
  }
  bool could_show(const Trial& trial, const FaultHypothesis& hypothesis) {
    return tester(trial).contradicts(hypothesis, known(trial));
  }
  Explanation suspects(const Trial& trial, Outcome outcome) {
    return tester(trial).suspects(outcome, known(trial));
  }
  [[nodiscard]] Explanation known(const Trial& trial) const {
    return known_findings_.hypotheses_for(trial);
  }
  const HypothesisTester& tester(const Trial& trial) {
    return testers_.try_emplace(&trial, trial, runner_.policy()).first->second;
  }

  const Trial& failed_;
  const FindingSet& known_findings_;
  CachedRunner& runner_;
  std::map<const Trial*, HypothesisTester> testers_;
  std::map<const Trial*, bool> unaccounted_;
};

}  // namespace

Finding diagnose_outputs(const Trial& failed, const FindingSet& known_findings,
                         CachedRunner& runner) {
  return MismatchDiagnosis(failed, known_findings, runner).conclude();
}

}  // namespace opdiff

#include "harness/diagnose/wrong_outputs.h"

#include <algorithm>

#include "fuzz/shrink/vary.h"
#include "harness/diagnose/cases_around.h"
#include "harness/diagnose/diagnose.h"
#include "harness/diagnose/explain.h"
#include "harness/diagnose/naming.h"
#include "harness/diagnose/shrink.h"
#include "harness/diagnose/signature.h"
#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

constexpr size_t kReseeds = 3;
// A small case may be right by luck, so it is run with this many seeds before it counts as right.
constexpr int kUsualSeeds = 2;
constexpr int kSeedsForRareValues = 6;
constexpr int64_t kMostElementsOfAPicture = 4096;

bool has_wrong_type(const Trial& trial) {
  return !trial.deviations.empty() && trial.deviations[0].kind == Deviation::Kind::kType;
}

// A pattern of wrong values is easier to see in a larger case than in the shrunk one.
std::optional<Trial> best_for_a_picture(const Trial& shrunk, const Trials& showing) {
  const Trial* widest = &shrunk;
  for (const Trial* trial : showing) {
    const int64_t elements = trial->output_elements();
    if (!trial->deviations[0].positions.empty() && elements > widest->output_elements() &&
        elements <= kMostElementsOfAPicture)
      widest = trial;
  }
  return widest == &shrunk ? std::nullopt : std::optional(*widest);
}

bool has_only_wrong_values(const Trial& trial) {
  return std::ranges::all_of(trial.deviations, [](const Deviation& deviation) {
    return deviation.kind == Deviation::Kind::kValues;
  });
}

// In this class, a trial "shows" the fault if it is wrong, and nothing that is known accounts for
// it. The `core` is the shrunk case with its reseeded copies, and the `witnesses` are the other
// cases that show the fault.
class OutputDiagnosis {
 public:
  OutputDiagnosis(const Trial& failed, const CaseVerdict& verdict, const Diagnoses& aside,
                  CachedRunner& runner)
      : failed_(failed),
        given_(verdict.hypothesis),
        aside_(aside),
        runner_(runner),
        testers_(runner.policy()) {
    if (given_) return;
    testers_.known = usual_precisions(failed, runner);
    // A precision that only some features have may hide another fault only where it was seen.
    Diagnoses named = aside;
    std::erase_if(named, [](const auto& each) { return each->outcome != Outcome::kMismatch; });
    append(testers_.known, hypotheses_for(failed, named));
  }

  SharedDiagnosis conclude() {
    // Wrong values must not shrink into a wrong shape, which is most often another fault.
    const SameCause same = [&](const Trial& trial) {
      return shows(trial) && (has_only_wrong_values(trial) || !has_only_wrong_values(failed_));
    };
    const Trial* shrunk = &shrink(failed_, runner_, same);
    if (!given_ || given_->outcome != Outcome::kDisputed) {
      // If other seeds do not show the fault, shrinking may have stopped early by bad luck.
      if (reseeded(*shrunk, runner_, same, kReseeds, kReseeds).size() < kReseeds)
        seeds_ = kSeedsForRareValues;
      shrunk = &shrink(*shrunk, runner_, same, seeds_);
    }
    // The case had a precision beside its fault, and shrinking has kept only the precision.
    if (!given_ && shrunk->title != failed_.title) {
      const CaseVerdict verdict = verdict_of(*shrunk, runner_);
      if (verdict.hypothesis && !has_precision_aside())
        return OutputDiagnosis(*shrunk, verdict, {}, runner_).conclude();
    }
    if (!given_ && shrunk->spec) forget_other_operators(*shrunk);
    return described_once(*shrunk, aside_, given_ ? given_->cause.id : "", runner_,
                          [&] { return describe(*shrunk); });
  }

 private:
  [[nodiscard]] bool has_precision_aside() const {
    return std::ranges::any_of(
        aside_, [](const auto& each) { return each->outcome != Outcome::kMismatch; });
  }

  // From here on the result must depend on the shrunk case, and not on where it came from.
  void forget_other_operators(const Trial& shrunk) {
    testers_.known = usual_precisions(shrunk, runner_);
    Diagnoses named = aside_;
    std::erase_if(named, [](const auto& each) { return each->outcome != Outcome::kMismatch; });
    append(testers_.known, hypotheses_for(shrunk, named));
    showing_.clear();
  }

  bool shows(const Trial& trial) {
    if (trial.outcome != Outcome::kMismatch) return false;
    const auto [entry, is_new] = showing_.try_emplace(&trial);
    if (is_new) entry->second = given_ ? has_given_cause(trial) : is_unaccounted(trial);
    return entry->second;
  }

  bool has_given_cause(const Trial& trial) {
    const std::optional<Explanation> readings = testers_.of(trial).account({});
    if (given_->outcome == Outcome::kDisputed) return readings && &gravest(*readings) == given_;
    return !readings && testers_.of(trial).account(forms_of_cause(*given_));
  }

  bool is_unaccounted(const Trial& trial) {
    if (testers_.of(trial).account(testers_.known)) return false;
    return std::ranges::none_of(aside_, [&](const SharedDiagnosis& each) {
      if (each->hypothesis && each->outcome == Outcome::kMismatch) return false;
      return each->trigger.matches(trial.traits) &&
             explaining({each}, trial, each->outcome, runner_.policy());
    });
  }

  Diagnosis describe(const Trial& shrunk) {
    Diagnosis diagnosis = diagnosis_as_it_is(shrunk);
    diagnosis.hypothesis = given_;
    if (given_) diagnosis.outcome = given_->outcome;
    // A backend reads the specification the same way in every case, so a reading has no conditions.
    if (diagnosis.outcome == Outcome::kDisputed) return diagnosis;
    // A mismatch blames the backend, so it is confirmed in a new process.
    const std::optional<Trial> again =
        given_ || !shrunk.spec ? std::nullopt : runner_.in_new_worker(shrunk);
    diagnosis.repeats_alone = !again || again->failed();
    diagnosis.has_stable_values = again && again->execution.outputs == shrunk.execution.outputs;

    const SameCause same = [&](const Trial& trial) { return shows(trial); };
    Trials core{&shrunk};
    append(core, reseeded(shrunk, runner_, same, kReseeds, 4 * kReseeds));
    const bool is_rare = shrunk.spec && core.size() <= kReseeds && !runner_.out_of_time();
    CasesAround around(shrunk, runner_, same, is_rare ? kSeedsForRareValues : kUsualSeeds,
                       CasesAround::Extent::kAll);
    if (!given_ || given_->is_about_profile()) {
      const FaultHypothesis* best =
          best_hypothesis(diagnosis.outcome, core, around, same, testers_);
      if (best && (!given_ || best->is_about_profile())) diagnosis.hypothesis = best;
    }
    if (diagnosis.hypothesis) find_named_trigger(diagnosis, around);
    if (!diagnosis.hypothesis) {
      diagnosis.trigger = around.confirmed_trigger(
          [&](const Trial& trial) { return plain_evidence(trial, is_rare, shrunk); });
      const Trials witnesses = those_of(around.alike(), [&](const Trial& trial) {
        return plain_evidence(trial, is_rare, shrunk) == Evidence::kShows &&
               diagnosis.trigger.matches(trial.traits);
      });
      diagnosis.symptom = symptom_of(core, witnesses);
      if (diagnosis.symptom->kind == Symptom::Kind::kWrongValues && turns_to_nan(shrunk))
        diagnosis.symptom->kind = Symptom::Kind::kNanInWiderLayer;
      diagnosis.needs_rare_values = is_rare && !diagnosis.symptom->is_specific();
      diagnosis.damages_memory = are_from_damaged_memory(runner_.crashes());
    }
    diagnosis.largest_error = largest_error(core);
    diagnosis.widest =
        best_for_a_picture(shrunk, those_of(around.alike(), [&](const Trial& trial) {
                             return shows(trial) && (!diagnosis.hypothesis ||
                                                     testers_.fits(trial, *diagnosis.hypothesis));
                           }));
    return diagnosis;
  }

  // That is how a user meets the fault, and shrinking has lost it.
  bool turns_to_nan(const Trial& shrunk) {
    const Trial* wide = shrunk.spec ? runner_.attempt(with_wide_layers(*shrunk.spec)) : nullptr;
    return wide && makes_nan(*wide);
  }

  // With rare values, a case of other sizes has other values, so it may have passed by luck.
  Evidence plain_evidence(const Trial& trial, bool is_rare, const Trial& shrunk) {
    // An output of another type is a fault of its own, and its values are not even compared.
    if (shows(trial))
      return has_wrong_type(trial) == has_wrong_type(shrunk) ? Evidence::kShows : Evidence::kNone;
    const bool is_right =
        trial.outcome == Outcome::kPass || (trial.outcome == Outcome::kMismatch && !given_ &&
                                            testers_.of(trial).account(testers_.known));
    return is_right && !(is_rare && trial.traits.sizes != shrunk.traits.sizes) ? Evidence::kPasses
                                                                               : Evidence::kNone;
  }

  // Also takes the name away, if it is false in cases that no conditions tell apart.
  void find_named_trigger(Diagnosis& diagnosis, CasesAround& around) {
    const FaultHypothesis& hypothesis = *diagnosis.hypothesis;
    const bool is_precision = diagnosis.outcome == Outcome::kImprecise;
    // Where the named fault could not show, a right result says nothing about its conditions. But
    // if it seldom can, its words are wider than the fault, and the conditions must narrow them.
    const bool counts_silent = !is_precision && seldom_shows(hypothesis, around.alike(), testers_);
    diagnosis.trigger = around.confirmed_trigger(
        [&](const Trial& trial) {
          const Evidence plain = plain_evidence(trial, is_precision, diagnosis.trial);
          if (plain == Evidence::kShows)
            return given_ || testers_.fits(trial, hypothesis) ? plain : Evidence::kNone;
          if (plain == Evidence::kNone || hypothesis.widens()) return plain;
          const HypothesisTester& tester = testers_.of(trial);
          const bool counts = counts_silent ? tester.applies(hypothesis)
                                            : tester.contradicts(hypothesis, testers_.known);
          return counts ? plain : Evidence::kNone;
        },
        !is_precision && !counts_silent);
    if (!diagnosis.trigger.is_exact && !given_ && hypothesis.is_generic()) {
      diagnosis.hypothesis = nullptr;
    } else if (!given_) {
      diagnosis.beside = testers_.known;
    }
  }

  const Trial& failed_;
  const FaultHypothesis* given_;  // the reading or precision, if the verdict has named one
  const Diagnoses& aside_;
  CachedRunner& runner_;
  Testers testers_;
  int seeds_ = kUsualSeeds;
  std::map<const Trial*, bool> showing_;
};

}  // namespace

SharedDiagnosis diagnose_outputs(const Trial& failed, const CaseVerdict& verdict,
                                 const Diagnoses& aside, CachedRunner& runner) {
  return OutputDiagnosis(failed, verdict, aside, runner).conclude();
}

}  // namespace opdiff

#include "harness/campaign/examiner.h"

#include "fuzz/shrink/simplify.h"
#include "harness/judge/narrow.h"

namespace opdiff {
namespace {

constexpr size_t kMostFollowUps = 3;
constexpr int64_t kSightingsBeforeAvoiding = 3;

}  // namespace

std::vector<Examined> Examiner::examine(std::vector<Examined> cases, Target& target) const {
  std::vector<const Case*> tests;
  for (Examined& examined : cases) {
    avoid_known_triggers(examined);
    tests.push_back(&examined.trial.built.test);
  }
  std::vector<PackedResult> results = run_packed(tests, target, patience);
  std::vector<Examined> all;
  for (size_t k = 0; k < cases.size(); ++k) {
    run(all.emplace_back(std::move(cases[k])), target, std::move(results[k]));
    if (follows_up && cases.size() == 1) follow_up(all, target);
  }
  return all;
}

void Examiner::follow_up(std::vector<Examined>& all, Target& target) const {
  const int64_t number = all.back().number;
  while (all.size() <= kMostFollowUps && all.back().finding) {
    const Finding& finding = known.knowledge.findings()[*all.back().finding];
    if (finding.variant) break;
    std::optional<Trial> next = without_trigger(all.back().trial, finding, number);
    if (!next) break;
    avoid_known_triggers(all.emplace_back(Examined{std::move(*next), number, false}));
    run(all.back(), target);
  }
}

void Examiner::run(Examined& examined, Target& target, std::optional<PackedResult> packed) const {
  const bool had_company = packed && !packed->ran_alone;
  const Runner runner = [&](const Case& test) {
    if (!packed) return target.execute(test, patience);
    Execution execution = std::move(packed->execution);
    packed.reset();
    return execution;
  };
  Trial& trial = examined.trial;
  conduct(trial, runner, standard);
  // A finding must hold for its case alone.
  if (had_company && trial.failed()) conduct(trial, runner, standard);
  if (std::optional<Trial> narrow = trial.failed() ? std::nullopt : narrowed_copy(trial)) {
    conduct(*narrow, runner, standard);
    if (narrow->outcome == Outcome::kMismatch) trial = std::move(*narrow);
  }
  if (!follows_up) return;
  examined.use = known.coverage.measure(trial, standard);
  if (trial.failed()) examined.finding = known.knowledge.recognise(trial, standard);
  if (examined.finding && trial.outcome == Outcome::kMismatch &&
      !known.knowledge.findings()[*examined.finding].variant) {
    examined.audit = examined.number % (known.sightings[*examined.finding].cases + 2) == 0;
  }
}

std::optional<Trial> Examiner::without_trigger(const Trial& trial, const Finding& finding,
                                               int64_t number) const {
  const Trigger* trigger = finding.trigger_of(trial);
  if (!trial.spec || !trigger) return std::nullopt;
  const std::vector<Spec> specs =
      without_features_of(trigger->shrunk(), *trial.spec, trial.built.shapes);
  std::optional<Trial> plainer;
  // Each of the trigger's features takes its turn to go, so that the others stay tested.
  for (size_t i = 0; i < specs.size(); ++i) {
    std::optional<Trial> other = Trial::of_valid(specs[(number + i) % specs.size()]);
    if (other && !finding.covers(*other)) return other;
    if (other && !plainer && other->title.size() < trial.title.size()) plainer = std::move(other);
  }
  // Several stages may each have the trigger.
  return plainer ? without_trigger(*plainer, finding, number) : std::nullopt;
}

bool Examiner::is_avoided(size_t finding) const {
  const Finding& fault = known.knowledge.findings()[finding];
  return avoided.contains(fault.outcome) && fault.repeats_alone &&
         known.sightings[finding].cases >= kSightingsBeforeAvoiding;
}

void Examiner::avoid_known_triggers(Examined& examined) const {
  const std::vector<Finding>& findings = known.knowledge.findings();
  for (size_t i = 0; i < findings.size(); ++i) {
    if (!is_avoided(i) || !findings[i].covers(examined.trial)) continue;
    if (std::optional<Trial> other =
            without_trigger(examined.trial, findings[i], examined.number)) {
      examined.trial = std::move(*other);
      examined.replaced = true;
    }
  }
}

}  // namespace opdiff

#include "harness/campaign/case_runner.h"

#include "fuzz/shrink/simplify.h"

namespace opdiff {
namespace {

constexpr size_t kMostFollowUps = 3;
constexpr int64_t kSightingsBeforeAvoiding = 3;

}  // namespace

std::vector<CaseResult> CaseRunner::run_cases(std::vector<CaseResult> cases, Target& target) const {
  std::vector<const Case*> tests;
  for (CaseResult& case_result : cases) {
    avoid_known_triggers(case_result);
    tests.push_back(&case_result.trial.built.test);
  }
  std::vector<EarlierRun> results = run_packed(tests, target, timeout);
  std::vector<CaseResult> all;
  for (size_t k = 0; k < cases.size(); ++k) {
    run(all.emplace_back(std::move(cases[k])), target, std::move(results[k]));
    if (follows_up && cases.size() == 1) follow_up(all, target);
  }
  return all;
}

void CaseRunner::follow_up(std::vector<CaseResult>& all, Target& target) const {
  const int64_t number = all.back().number;
  while (all.size() <= kMostFollowUps && all.back().finding) {
    const Finding& finding = known.known_findings.findings()[*all.back().finding];
    if (finding.hypothesis) break;
    std::optional<Trial> next = without_trigger(all.back().trial, finding, number);
    if (!next) break;
    avoid_known_triggers(all.emplace_back(CaseResult{std::move(*next), number, false}));
    run(all.back(), target);
  }
}

void CaseRunner::run(CaseResult& case_result, Target& target,
                     std::optional<EarlierRun> earlier) const {
  Trial& trial = case_result.trial;
  const TargetSession target_session{target, policy, timeout};
  target_session.judge(trial, std::move(earlier));
  if (judge_further) judge_further(trial, target_session);
  if (!follows_up) return;
  case_result.use = known.coverage.measure(trial, policy);
  if (trial.failed()) case_result.finding = known.known_findings.recognise(trial, policy);
  // A finding without a named cause matches any mismatch that meets its conditions. So some of
  // those are diagnosed anyway, ever more rarely.
  if (case_result.finding && trial.outcome == Outcome::kMismatch &&
      !known.known_findings.findings()[*case_result.finding].hypothesis) {
    case_result.audit = case_result.number % (known.sightings[*case_result.finding].cases + 2) == 0;
  }
}

std::optional<Trial> CaseRunner::without_trigger(const Trial& trial, const Finding& finding,
                                                 int64_t number) const {
  const Trigger* trigger = finding.trigger_of(trial);
  if (!trial.spec || !trigger) return std::nullopt;
  const std::vector<Spec> specs =
      without_features_of(trigger->shrunk(), *trial.spec, trial.built.shapes);
  std::optional<Trial> plainer;
  // The case's number decides which of the trigger's features is removed, so that each of them
  // stays tested in some cases.
  for (size_t i = 0; i < specs.size(); ++i) {
    std::optional<Trial> other = Trial::of_valid(specs[(number + i) % specs.size()]);
    if (other && !finding.covers(*other)) return other;
    if (other && !plainer && other->title.size() < trial.title.size()) plainer = std::move(other);
  }
  // Several stages may each have the trigger.
  return plainer ? without_trigger(*plainer, finding, number) : std::nullopt;
}

bool CaseRunner::is_avoided(size_t finding) const {
  const Finding& fault = known.known_findings.findings()[finding];
  return avoided.contains(fault.outcome) && fault.repeats_alone &&
         known.sightings[finding].cases >= kSightingsBeforeAvoiding;
}

void CaseRunner::avoid_known_triggers(CaseResult& case_result) const {
  const std::vector<Finding>& findings = known.known_findings.findings();
  for (size_t i = 0; i < findings.size(); ++i) {
    if (!is_avoided(i) || !findings[i].covers(case_result.trial)) continue;
    if (std::optional<Trial> other =
            without_trigger(case_result.trial, findings[i], case_result.number)) {
      case_result.trial = std::move(*other);
      case_result.replaced = true;
    }
  }
}

}  // namespace opdiff

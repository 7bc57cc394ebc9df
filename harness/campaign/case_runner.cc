#include "harness/campaign/case_runner.h"

#include "fuzz/shrink/simplify.h"
#include "harness/campaign/pack.h"
#include "harness/diagnose/explain.h"

namespace opdiff {
namespace {

// The result of a run that the end of the campaign cut short. It is no hang, since the backend did
// not get the whole timeout.
Execution unanswered(const Case& test) {
  return Execution::limited(test, "--time ran out before the backend answered");
}

bool is_expected_in(const Trial& trial, const SharedDiagnosis& known) {
  return known && known->trial.spec && trial.spec && known->shrunk && known->repeats_alone &&
         known->trigger.matches(trial.traits);
}

bool is_expected_to_hang(const Trial& trial, const Diagnoses& known) {
  return std::ranges::any_of(known, [&](const SharedDiagnosis& each) {
    return each && each->outcome == Outcome::kTimeout && is_expected_in(trial, each) &&
           each->trigger.is_specific();
  });
}

std::optional<Trial> without_trigger(const Trial& trial, const Diagnosis& known, int64_t number) {
  const std::vector<Spec> specs =
      without_features_of(*known.trial.spec, *trial.spec, trial.built.shapes);
  std::optional<Trial> plainer;
  // The case's number decides which of the trigger's features is removed, so that each of them
  // stays tested in some cases.
  for (size_t i = 0; i < specs.size(); ++i) {
    std::optional<Trial> other = Trial::of_valid(specs[(number + i) % specs.size()]);
    if (other && !known.trigger.matches(other->traits)) return other;
    if (other && !plainer && other->title.size() < trial.title.size()) plainer = std::move(other);
  }
  // Several stages may each have the trigger.
  return plainer ? without_trigger(*plainer, known, number) : std::nullopt;
}

// A scheduler such as Slurm signals every process of a job, so the backend may die along with us.
bool was_stopped_with_us(const std::vector<Failure>& crashes) {
  return interrupted() && std::ranges::any_of(crashes, is_interrupt_ending, &Failure::message);
}

}  // namespace

std::vector<CaseResult> CaseRunner::run(const Ints& numbers, const KnownDiagnoses& known,
                                        Target& target) {
  std::vector<CaseResult> cases;
  for (const int64_t number : numbers) {
    cases.push_back({plan_.case_numbered(number), number});
    if (!plan_.is_repeatable()) avoid_known_triggers(cases.back(), *known);
  }
  std::vector<CaseResult> judged;
  try {
    std::vector<EarlierRun> runs = run_together(cases, *known, target);
    for (size_t k = 0; k < cases.size(); ++k) {
      if (judge(cases[k], known, target,
                k < runs.size() ? std::optional(std::move(runs[k])) : std::nullopt))
        judged.push_back(std::move(cases[k]));
    }
  } catch (const Interrupted&) {
    target.restart();
  }
  return judged;
}

std::vector<EarlierRun> CaseRunner::run_together(const std::vector<CaseResult>& cases,
                                                 const Diagnoses& known, Target& target) const {
  if (cases.size() == 1) return {};
  std::vector<const Case*> tests;
  for (const CaseResult& each : cases) tests.push_back(&each.trial.built.test);
  if (plan_.pack > 1) {
    TimeLimitedTarget limited(target, clock_.limit, unanswered);
    return run_packed(tests, limited, plan_.timeout);
  }
  std::vector<EarlierRun> runs;
  // Each hang would cost the whole timeout here.
  if (std::ranges::any_of(
          cases, [&](const CaseResult& each) { return is_expected_to_hang(each.trial, known); }))
    return runs;
  while (runs.size() < tests.size()) {
    const Seconds wait = clock_.limit.wait(plan_.timeout);
    std::vector<Execution> some =
        target.execute_several(std::span(tests).subspan(runs.size()), wait);
    if (some.empty()) break;
    const bool has_hung =
        some.back().failure && some.back().failure->kind == Failure::Kind::kTimeout;
    if (has_hung && wait < plan_.timeout)
      some.back() = unanswered(*tests[runs.size() + some.size() - 1]);
    for (Execution& each : some) runs.push_back({std::move(each)});
    if (has_hung) break;
  }
  return runs;
}

bool CaseRunner::judge(CaseResult& result, const KnownDiagnoses& known, Target& target,
                       std::optional<EarlierRun> earlier) {
  Trial& trial = result.trial;
  TimeLimitedTarget limited(target, clock_.limit, unanswered);
  TargetSession session{limited, plan_.policy, plan_.timeout};
  // Each hang would cost the whole timeout, so one that is expected gets less.
  if (plan_.generated && is_expected_to_hang(trial, *known))
    session.timeout = session.short_timeout();
  std::vector<Failure> crashes;
  session.judge(trial, std::move(earlier), &crashes);
  if (was_stopped_with_us(crashes)) return false;
  if (!crashes.empty() && trial.outcome != Outcome::kCrash) result.stray_crash = crashes.front();
  if (plan_.judge_further) plan_.judge_further(trial, session);

  if (plan_.generated) {
    {
      const std::shared_lock lock(coverage_mutex_);
      result.use = coverage_.use_of(trial);
    }
    measure_effects(result.use, trial, plan_.policy);
  }
  result.verdict = {trial.outcome};
  if (!trial.failed()) return true;
  TimeLimitedTarget cut(target, clock_.limit,
                        [](const Case&) -> Execution { throw Interrupted{}; });
  CachedRunner runner({cut, plan_.policy, plan_.timeout}, Clock::time_point::max(), plan_.cache);
  result.verdict = verdict_of(trial, runner);
  result.extra_runs = runner.runs();
  result.explained_by = explaining(*known, trial, result.verdict.outcome, plan_.policy);
  result.compared_with = known;
  return !runner.out_of_time();
}

void CaseRunner::add_coverage(const CaseResult& result) {
  const std::scoped_lock lock(coverage_mutex_);
  coverage_.add(result.use, result.trial.title);
}

void CaseRunner::avoid_known_triggers(CaseResult& result, const Diagnoses& known) const {
  for (const SharedDiagnosis& each : known) {
    if (!each || !each->trial.execution.failure) continue;
    const bool is_costly =
        plan_.is_slow || each->outcome == Outcome::kCrash || each->outcome == Outcome::kTimeout;
    if (!is_costly || !is_expected_in(result.trial, each)) continue;
    if (std::optional<Trial> other = without_trigger(result.trial, *each, result.number)) {
      result.trial = std::move(*other);
      result.replaced = true;
    }
  }
}

}  // namespace opdiff

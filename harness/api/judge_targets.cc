#include "harness/api/judge_targets.h"

#include <cmath>
#include <thread>

#include "fuzz/case/line.h"
#include "fuzz/generate/op_words.h"
#include "harness/campaign/baseline_replay.h"
#include "harness/report/baseline_file.h"
#include "harness/report/finding_folder.h"
#include "harness/report/finding_id.h"
#include "harness/report/finding_text.h"
#include "harness/report/recorder.h"
#include "harness/report/run_views.h"
#include "reference_ops/core/collections.h"
#include "targets/platform/interrupt.h"
#include "targets/platform/notes.h"
#include "targets/setup/environment.h"

namespace opdiff::api {
namespace {

// Each worker holds a copy of the backend in memory, so their default number is capped.
constexpr int64_t kMostDefaultJobs = 8;
// A toolchain takes long for each model, so it gets this many cases in one.
constexpr int64_t kCasesInAPack = 8;

std::optional<Tolerance> tolerance_of(const JudgingOptions& options) {
  if (!options.rtol && !options.atol) return std::nullopt;
  const Tolerance tolerance{options.rtol.value_or(0), options.atol.value_or(0)};
  for (const double value : {tolerance.relative, tolerance.absolute}) {
    OPDIFF_REQUIRE(std::isfinite(value) && value >= 0,
                   "--rtol and --atol must be finite and at least 0, but one is {}", value);
  }
  return tolerance;
}

WorkerPool workers_for(TargetReport& target, const JudgingOptions& options, const Plan& plan) {
  // A board has one accelerator.
  const int64_t cores = target.target.place.is_remote() ? 1 : std::thread::hardware_concurrency();
  const int64_t jobs =
      options.jobs > 0 ? options.jobs : std::clamp<int64_t>(cores, 1, kMostDefaultJobs);
  const PreparedTarget& prepared = target.prepared.emplace(target.target);
  std::vector<std::unique_ptr<Target>> workers(
      std::clamp<int64_t>(plan.cases.value_or(jobs), 1, jobs));
  for (auto& worker : workers) worker = prepared.make_target();
  return WorkerPool(std::move(workers));
}

// The baseline's cases that a campaign runs to see that they still work. Those of another campaign
// count only if this one could have drawn such cases.
std::vector<Spec> worked_cases_for(const Baseline& baseline, const RunReport& run) {
  const auto is_drawn = [&](const Spec& spec) {
    return std::ranges::any_of(groups_named(run.families, spec.format()),
                               [&](const FamilyGroup& group) {
                                 return std::ranges::count(group, spec.family(), &Family::name) > 0;
                               });
  };
  std::vector<Spec> specs;
  for (const WorkedCases& worked : run.seed ? baseline.worked : std::vector<WorkedCases>{}) {
    for (const Spec& spec : worked.cases) {
      const bool is_in_scope =
          is_drawn(spec) && (run.types.empty() || contains(run.types, name_of(spec.type())));
      if (is_in_scope || worked.campaign == campaign_of(run)) specs.push_back(spec);
    }
  }
  return specs;
}

// Tells the plan what each case gave in the baseline's run.
void expect_outcomes(const Baseline& baseline, const RunReport& run, Plan& plan) {
  std::string letters;
  std::set<std::string> given;
  for (const WorkedCases& worked : baseline.worked) {
    if (worked.campaign == campaign_of(run)) letters = worked.outcomes;
    for (const Spec& spec : run.seed ? std::vector<Spec>{} : worked.cases)
      given.insert(to_line(spec));
  }
  if (run.seed && letters.empty() && !baseline.worked.empty())
    notify(
        "Note: the baseline is of another campaign, so only a sample of what worked is checked.");
  plan.outcome_before = [=](const std::string& line, int64_t number) {
    if (given.contains(line)) return std::optional(Outcome::kPass);
    return number < std::ssize(letters) ? outcome_of_letter(letters[number]) : std::nullopt;
  };
}

// The results to go on from: those of the campaign that is resumed, or else those of replaying the
// baseline on this target.
Results starting_results(const RunReport& run, size_t place, const Baseline& whole, Plan& plan,
                         WorkerPool& workers, Recorder* recorder) {
  const std::string& target = run.targets[place].target.text;
  const Baseline baseline = whole.about(target);
  if (baseline.known.empty() && baseline.worked.empty() &&
      !(whole.known.empty() && whole.worked.empty()))
    notify("Note: the baseline has nothing on {}.", target);
  expect_outcomes(baseline, run, plan);
  const auto replay = std::make_shared<BaselineReplay>(
      replay_baseline(baseline, worked_cases_for(baseline, run), run.failing, plan, workers));
  plan.is_known = [=, policy = plan.policy](const Diagnosis& diagnosis) {
    return replay->knows(diagnosis, policy) ||
           std::ranges::count(baseline.known, id_of(diagnosis), &KnownFinding::id) > 0;
  };
  plan.keeps_records = recorder != nullptr;
  if (std::optional<Results> earlier = recorder ? recorder->earlier(place) : std::nullopt) {
    finish_diagnoses(*earlier, plan, workers);
    return std::move(*earlier);
  }
  Results results = std::move(replay->results);
  for (LogEntry& entry : results.log) entry.sighting.is_known = plan.is_known(*entry.diagnosis);
  // This saves a campaign that the clock ends from diagnosing the known faults again.
  if (!plan.is_repeatable()) append(results.log, replay->known);
  return results;
}

// Runs the plan from the target's results so far, and saves each finding as it is made.
void judge_target(RunReport& run, size_t place, WorkerPool workers, const Plan& plan,
                  Recorder* recorder, const Callbacks& callbacks) {
  TargetReport& target = run.targets[place];
  if (recorder) recorder->update(place, target.results);
  std::set<Path> written;
  const Listener listener{[&](Results& results) {
                            if (recorder) recorder->update(place, results);
                            callbacks.on_progress(target, results);
                          },
                          [&](Results& results) {
                            if (recorder) recorder->update(place, results);
                            write_finding(results.findings.back(), target, run);
                            written.insert(folder_of(results.findings.back(), target.target, run));
                            callbacks.on_finding(target, results);
                          }};
  target.results = run_campaign(plan, workers, listener, std::move(target.results));
  if (recorder) recorder->finish(place, target.results);
  for (const Finding& finding : target.results.findings) {
    const bool is_written = written.erase(folder_of(finding, target.target, run)) > 0;
    (is_written ? update_finding : write_finding)(finding, target, run);
  }
  // A clearer case of the same cause has taken the place of each of these. Another shard may still
  // refer to its folder.
  for (const Path& folder : run.shard_count == 1 ? written : std::set<Path>{})
    std::filesystem::remove_all(folder);
  callbacks.on_target_done();
}

}  // namespace

TargetReport target_named(const std::string& text, const JudgingOptions& options) {
  TargetReport target{located(TargetName::parse(text))};
  target.timeout = options.timeout.empty()
                       ? std::max(target.target.timeout.value_or(Seconds(0)),
                                  parse_duration(options.usual_timeout))
                       : within("--timeout", [&] { return parse_duration(options.timeout); });
  return target;
}

RunReport report_for(Command command, const JudgingOptions& options) {
  RunReport run{command, options.folder};
  const bool has_own_cases = command == Command::kRun || command == Command::kCheck;
  run.failing =
      failing_outcomes(options.fail_on, has_own_cases ? kFailingOfOwnCase : kFailingOfAnyCase);
  run.lists_all = options.all;
  run.shows_features = options.features;
  run.policy.tolerance = tolerance_of(options);
  run.policy.precision.profile = profile_named(options.profile);
  return run;
}

RunReport judge_targets(const JudgingOptions& options, const Planner& planner, RunReport run,
                        const Callbacks& callbacks) {
  run.has_baseline = !options.baseline.empty();
  const Baseline baseline = run.has_baseline ? read_baseline(options.baseline) : Baseline{};
  std::vector<Plan> plans;
  for (const std::string& text : options.targets) {
    const TargetName& target = run.targets.emplace_back(target_named(text, options)).target;
    Plan& plan = plans.emplace_back(within("target " + text, [&] { return planner(target); }));
    if (options.fail_fast) plan.stop_at = run.failing;
    plan.timeout = run.targets.back().timeout;
    if (target.backend->kind == Backend::Kind::kRecipe) plan.pack = kCasesInAPack;
    plan.policy = run.policy_for(target);
    plan.shard_count = run.shard_count;
    plan.shard_offset = run.shard_number - 1;
    plan.cache = std::make_shared<DiagnosisCache>();
  }
  callbacks.on_start();
  // Start every target and make the folder now, so that neither can fail after a long campaign.
  std::vector<WorkerPool> workers;
  for (TargetReport& target : run.targets)
    target.version =
        workers.emplace_back(workers_for(target, options, plans[workers.size()])).start();
  OPDIFF_REQUIRE(!run.folder.empty(), "-o needs the name of a folder");
  std::error_code error;
  std::filesystem::create_directories(run.folder / "findings", error);
  OPDIFF_REQUIRE(!error, "-o: cannot write to the folder {}: {}", run.folder.string(),
                 error.message());

  const auto recorder = run.seed ? std::make_unique<Recorder>(run, options.resume) : nullptr;
  for (size_t i = 0; i < run.targets.size(); ++i) {
    TargetReport& target = run.targets[i];
    target.results = starting_results(run, i, baseline, plans[i], workers[i], recorder.get());
    judge_target(run, i, std::move(workers[i]), plans[i], recorder.get(), callbacks);
    target.reasons_to_fail = reasons_to_fail(
        totals_of(target.results, run.failing, run.families, target.target.format()), run.failing);
  }
  run.interrupted = interrupted();
  callbacks.on_results(run);
  write_file(run.results_file(), view_of(run).json);
  return run;
}

Results judge_alone(const Plan& plan, std::unique_ptr<Target> target) {
  std::vector<std::unique_ptr<Target>> targets;
  targets.push_back(std::move(target));
  WorkerPool workers(std::move(targets));
  return run_campaign(plan, workers, {});
}

RunTotals totals_of(const Results& results, const std::set<Outcome>& failing, const Strings& words,
                    Format format) {
  RunTotals totals;
  const Counts counts = results.counts();
  // An inconclusive case has no finding either, and --fail-on may name that outcome.
  for (const auto& [outcome, count] : counts) {
    if (count > 0 && (!is_failure(outcome) || results.undiagnosed.of(outcome) > 0))
      totals.without_finding.insert(outcome);
  }
  for (const Finding& finding : results.findings) {
    std::set<Outcome> outcomes;
    for (const Diagnosis* each : finding.diagnoses()) outcomes.insert(each->outcome);
    if (!finding.sighting.crashes.empty()) outcomes.insert(Outcome::kCrash);
    // It counts once, by the gravest of its outcomes that fails the run.
    const auto gravest = std::ranges::find_first_of(outcomes, failing);
    if (!finding.sighting.is_known && gravest != outcomes.end()) ++totals.new_findings[*gravest];
  }
  totals.lost_cases = results.lost_cases;
  // A target that computes nothing has done its part by accepting a case.
  const auto has_verdicts = [](const Counts& some) {
    return some.judged() + some.of(Outcome::kAccepted) > 0;
  };
  if (!has_verdicts(counts)) {
    totals.unjudged = {""};
    return totals;
  }
  for (const std::string& word : words) {
    const Strings families = families_counted_for(word, format);
    const auto is_judged_in = [&](const std::string& family) {
      return results.by_family.contains(family) && has_verdicts(results.by_family.at(family).all());
    };
    if (!families.empty() && std::ranges::none_of(families, is_judged_in))
      totals.unjudged.push_back(word);
  }
  return totals;
}

}  // namespace opdiff::api

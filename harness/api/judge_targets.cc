#include "harness/api/judge_targets.h"

#include <cmath>
#include <thread>

#include "fuzz/generate/family.h"
#include "harness/campaign/unfinished.h"
#include "harness/report/baseline_file.h"
#include "harness/report/finding_folder.h"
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

// The results to go on from: those of the campaign that is resumed, or else those of replaying the
// baseline's findings on this target.
Results starting_results(const RunReport& run, size_t place,
                         const std::vector<KnownFinding>& baseline, Plan& plan, WorkerPool& workers,
                         Recorder* recorder) {
  const std::string& target = run.targets[place].target.text;
  std::vector<KnownFinding> known = baseline;
  std::erase_if(known, [&](const KnownFinding& each) {
    return without_version(each.target) != without_version(target);
  });
  if (known.empty() && !baseline.empty())
    notify("Note: the baseline has no finding on {}.", target);
  for (const KnownFinding& each : known) plan.known_ids.insert(each.id);
  plan.keeps_records = recorder != nullptr;
  std::optional<Results> earlier = recorder ? recorder->earlier(place) : std::nullopt;
  if (!earlier) return replay_baseline(known, run.failing, plan, workers);
  const Ints places = finish_diagnoses(*earlier, plan, workers);
  return places.empty() ? std::move(*earlier) : recorder->renumber(place, *earlier, places);
}

// Runs the plan from the target's results so far, and saves each finding as it is made.
void judge_target(RunReport& run, size_t place, WorkerPool workers, const Plan& plan,
                  Recorder* recorder, const Callbacks& callbacks) {
  TargetReport& target = run.targets[place];
  if (recorder) recorder->update(place, target.results);
  for (const Finding& finding : target.results.known_findings.findings())
    write_finding(finding, target, run);
  const Listener listener{[&](Results& results) {
                            if (recorder) recorder->update(place, results);
                            callbacks.on_progress(target, results);
                          },
                          [&](Results& results) {
                            if (recorder) recorder->update(place, results);
                            write_finding(results.known_findings.findings().back(), target, run);
                            callbacks.on_finding(target, results);
                          }};
  target.results = run_campaign(plan, workers, listener, std::move(target.results));
  if (recorder) recorder->finish(place, target.results);
  for (const Finding& finding : target.results.known_findings.findings())
    update_finding(finding, target, run);
  callbacks.on_target_done();
}

// Leaves out the families that the format has no operator for.
Strings families_in(Format format, Strings families) {
  std::erase_if(families,
                [&](const std::string& name) { return !find_family(name)->in(format).single; });
  return families;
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
  run.policy.tolerance = tolerance_of(options);
  run.policy.precision.profile = profile_named(options.profile);
  return run;
}

RunReport judge_targets(const JudgingOptions& options, const Planner& planner, RunReport run,
                        const Callbacks& callbacks) {
  run.has_baseline = !options.baseline.empty();
  const auto baseline =
      run.has_baseline ? read_baseline(options.baseline) : std::vector<KnownFinding>{};
  std::vector<Plan> plans;
  for (const std::string& text : options.targets) {
    const TargetName& target = run.targets.emplace_back(target_named(text, options)).target;
    Plan& plan = plans.emplace_back(within("target " + text, [&] { return planner(target); }));
    if (options.fail_fast) plan.stop_at = run.failing;
    plan.timeout = run.targets.back().timeout;
    if (target.backend->kind == Backend::Kind::kRecipe) plan.pack = kCasesInAPack;
    plan.policy = run.policy_for(target);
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
        totals_of(target.results, families_in(target.target.format(), run.families)), run.failing);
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

RunTotals totals_of(const Results& results, const Strings& families) {
  RunTotals totals;
  const Counts counts = results.counts();
  for (const auto& [outcome, count] : counts) {
    if (count > 0) totals.without_finding.insert(outcome);
  }
  const std::vector<Finding>& findings = results.known_findings.findings();
  for (size_t k = 0; k < findings.size(); ++k) {
    totals.without_finding.erase(findings[k].outcome);
    if (!results.sightings[k].is_known) ++totals.new_findings[findings[k].outcome];
  }
  // A target that computes nothing has done its part by accepting a case.
  const auto has_verdicts = [](const Counts& some) {
    return some.judged() + some.of(Outcome::kAccepted) > 0;
  };
  if (!has_verdicts(counts)) {
    totals.unjudged = {""};
    return totals;
  }
  for (const std::string& family : families) {
    const auto tally = results.by_family.find(family);
    if (tally == results.by_family.end() || !has_verdicts(tally->second.all()))
      totals.unjudged.push_back(family);
  }
  return totals;
}

}  // namespace opdiff::api

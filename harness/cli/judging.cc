#include "harness/cli/judging.h"

#include <algorithm>
#include <cmath>
#include <thread>

#include "harness/campaign/unfinished.h"
#include "harness/cli/recorder.h"
#include "harness/report/baseline_file.h"
#include "harness/report/finding_folder.h"
#include "harness/report/finding_text.h"
#include "harness/report/json.h"
#include "harness/report/terminal.h"
#include "targets/platform/interrupt.h"
#include "targets/setup/environment.h"

namespace opdiff {
namespace {

// Each worker holds a copy of the backend in memory.
constexpr int64_t kMostDefaultJobs = 8;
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

// From the results so far.
void judge(RunReport& run, size_t place, WorkerPool workers, const Plan& plan, Recorder* recorder) {
  TargetReport& target = run.targets[place];
  Progress progress(target.target.text);
  if (recorder) recorder->update(place, target.results);
  for (const Finding& finding : target.results.known_findings.findings())
    write_finding(finding, target, run);
  const Listener listener{
      [&](Results& results) {
        if (recorder) recorder->update(place, results);
        progress.update(results);
      },
      [&](Results& results) {
        const Finding& finding = results.known_findings.findings().back();
        if (recorder) recorder->update(place, results);
        write_finding(finding, target, run);
        if (!plan.generated || finding.outcome > Outcome::kImprecise) return;
        progress.say(fmt::format("{} after {:.0f} s: {}: {}", name_of(finding.outcome),
                                 results.sightings.back().diagnosed_after.count(),
                                 finding.trial.family(), cause_text(finding, target.target)));
      }};
  target.results = run_campaign(plan, workers, listener, std::move(target.results));
  if (recorder) recorder->finish(place, target.results);
  for (const Finding& finding : target.results.known_findings.findings())
    update_finding(finding, target, run);
}

void judge_all(RunReport& run, std::vector<WorkerPool> workers, std::vector<Plan> plans,
               const std::vector<KnownFinding>& baseline, const std::set<Outcome>& failing,
               Recorder* recorder) {
  for (size_t i = 0; i < workers.size(); ++i) {
    TargetReport& target = run.targets[i];
    std::vector<KnownFinding> known = baseline;
    std::erase_if(known, [&](const KnownFinding& each) {
      return without_version(each.target) != without_version(target.target.text);
    });
    if (known.empty() && !baseline.empty())
      fmt::print(stderr, "Note: the baseline has no finding on {}.\n",
                 printable(target.target.text));
    for (const KnownFinding& each : known) plans[i].known_ids.insert(each.id);
    plans[i].keeps_records = recorder != nullptr;
    std::optional<Results> earlier = recorder ? recorder->earlier(i) : std::nullopt;
    if (const Ints places = earlier ? finish_diagnoses(*earlier, plans[i], workers[i]) : Ints{};
        !places.empty())
      earlier = recorder->renumber(i, earlier.value(), places);
    target.results =
        earlier ? std::move(*earlier) : replay_baseline(known, failing, plans[i], workers[i]);
    judge(run, i, std::move(workers[i]), plans[i], recorder);
  }
}

// Why the run fails; empty if it does not.
Strings complaints_about(const RunReport& run, const std::set<Outcome>& failing) {
  Strings complaints;
  for (const TargetReport& target : run.targets) {
    const Results& results = target.results;
    Strings found;
    for (const Outcome outcome : failing) {
      const std::vector<Finding>& findings = results.known_findings.findings();
      int64_t fresh = 0;
      for (size_t k = 0; k < findings.size(); ++k)
        fresh += findings[k].outcome == outcome && !results.sightings[k].is_known ? 1 : 0;
      if (fresh > 0)
        found.push_back(counted(
            fresh, fmt::format("{}{} finding", run.has_baseline ? "new " : "", name_of(outcome))));
      if (std::ranges::count(findings, outcome, &Finding::outcome) == 0 &&
          results.counts().of(outcome) > 0)
        found.push_back(fmt::format("{} cases", name_of(outcome)));
    }
    // A target that computes nothing has done its part by accepting.
    const auto has_verdicts = [](const Counts& counts) {
      return counts.judged() + counts.of(Outcome::kAccepted) > 0;
    };
    if (!has_verdicts(results.counts())) found.emplace_back("no judged case");
    for (const std::string& family : has_verdicts(results.counts()) ? run.families : Strings{}) {
      if (family == "rnn" && target.target.format() == Format::kTflite) continue;
      const auto tally = results.by_family.find(family);
      if (tally == results.by_family.end() || !has_verdicts(tally->second.all()))
        found.push_back("no judged case of " + family);
    }
    if (!found.empty())
      complaints.push_back(fmt::format("{} has {}", target.target.text, join(found, ", ")));
  }
  return complaints;
}

// "Passed" is only for cases whose values were judged.
std::string verdict_without_faults(const RunReport& run) {
  Counts counts;
  for (const TargetReport& target : run.targets) counts.add(target.results.counts());
  const int64_t inconclusive = counts.of(Outcome::kInconclusive);
  if (counts.judged() == 0) return "Accepted. No value was computed";
  if (inconclusive == 0) return "Passed";
  // A campaign draws cases to spare, but each of the user's own counts.
  return run.seed
             ? fmt::format("Passed, apart from {}", counted(inconclusive, "inconclusive case"))
             : fmt::format("Incomplete: {} of {} cases judged", counts.judged(), counts.total());
}

}  // namespace

std::set<Outcome> parse_outcomes(const Strings& names) {
  std::set<Outcome> outcomes;
  for (const std::string& name : names) {
    if (name == "none") continue;
    const auto failures = std::span(kOutcomeNames).subspan(1);
    OPDIFF_REQUIRE(contains(failures, name), "--fail-on takes none, {}, but got '{}'",
                   join(failures, ", "), name);
    outcomes.insert(outcome_named(name));
  }
  return outcomes;
}

TargetReport target_named(const std::string& text, const JudgingOptions& options) {
  TargetReport target{located(TargetName::parse(text))};
  target.timeout = options.timeout.empty()
                       ? std::max(target.target.timeout.value_or(Seconds(0)),
                                  parse_duration(options.usual_timeout))
                       : within("--timeout", [&] { return parse_duration(options.timeout); });
  return target;
}

void apply_judging_options(const JudgingOptions& options, RunReport& run,
                           std::set<Outcome>& failing) {
  if (!options.fail_on.empty()) failing = parse_outcomes(options.fail_on);

  run.policy.tolerance = tolerance_of(options);
  run.policy.precision.profile = profile_named(options.profile);
}

int judge_targets(const JudgingOptions& options, const Planner& planner, RunReport run,
                  std::set<Outcome> failing) {
  apply_judging_options(options, run, failing);
  run.has_baseline = !options.baseline.empty();
  const auto baseline =
      run.has_baseline ? read_baseline(options.baseline) : std::vector<KnownFinding>{};
  std::vector<Plan> plans;
  for (const std::string& text : options.targets) {
    const TargetName& target = run.targets.emplace_back(target_named(text, options)).target;
    Plan& plan = plans.emplace_back(within("target " + text, [&] { return planner(target); }));
    if (options.fail_fast) plan.stop_at = failing;
    plan.timeout = run.targets.back().timeout;
    if (target.backend->kind == Backend::Kind::kRecipe) plan.pack = kCasesInAPack;
    plan.policy = run.standard_for(target);
  }
  catch_interrupts();
  // A target that cannot start, or a folder that cannot be written, must not cost a campaign first.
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
  judge_all(run, std::move(workers), std::move(plans), baseline, failing, recorder.get());
  run.interrupted = interrupted();
  const std::string json = json_text(run_json(run));
  const Path results = run.folder / "results.json";

  const Strings complaints = complaints_about(run, failing);
  const std::string verdict = run.interrupted      ? "Interrupted"
                              : complaints.empty() ? verdict_without_faults(run)
                                                   : "Failed: " + join(complaints, "; ");
  if (!options.json) fmt::print("{}", summary_text(run));
  write_file(results, json);
  if (options.json) fmt::print("{}", json);
  fmt::print(options.json ? stderr : stdout, "{}. Details are in {}\n", printable(verdict),
             printable(results.string()));
  return run.interrupted ? kExitInterrupted : complaints.empty() ? 0 : kExitFaults;
}

}  // namespace opdiff

// Judges releases by whether they have one fault.

#include "harness/api/given_cases.h"
#include "harness/api/judge_targets.h"
#include "harness/api/model_case.h"
#include "harness/api/model_entries.h"
#include "harness/api/release_judge.h"
#include "harness/bisect/faults.h"
#include "harness/report/finding_folder.h"
#include "harness/report/finding_text.h"
#include "targets/platform/folders.h"
#include "targets/platform/interrupt.h"
#include "targets/platform/notes.h"

namespace opdiff::api {
namespace {

ReleaseRun run_line_on(const std::string& release, const Trial& trial, JudgingOptions options) {
  options.usual_timeout = JudgingOptions().usual_timeout;
  const TargetReport target = target_named(release, options);
  Plan plan = plan_of({trial_on(target.target, trial)});
  plan.policy = report_for(Command::kRun, options).policy_for(target.target);
  plan.timeout = target.timeout;
  std::unique_ptr<Target> worker = PreparedTarget(target.target).make_target();
  worker->version();  // fails now if it cannot start
  const Results results = judge_alone(plan, std::move(worker));
  if (interrupted()) throw Interrupted{};

  const Verdict& verdict = results.verdicts.at(0);
  ReleaseRun run;
  run.ran =
      verdict.limitation.empty() && (is_judged(verdict.outcome) || !is_failure(verdict.outcome));
  run.is_verified = verdict.outcome == Outcome::kPass;
  run.limitation = verdict.limitation;
  if (verdict.entry) {
    run.faults.push_back(ReleaseFault::of(
        *results.log[*verdict.entry].diagnosis,
        cause_text(results.findings[results.finding_with(*verdict.entry)], target.target)));
  } else if (is_failure(verdict.outcome)) {
    run.faults.push_back({verdict.outcome, "", ""});
  }
  return run;
}

ReleaseRun run_model_on(const std::string& release, const BisectOptions& given) {
  const TemporaryFolder reproducers;
  ModelOptions options = static_cast<const ModelOptions&>(given);
  options.model = given.test_case;
  options.targets = {release};
  options.folder = reproducers.path().string();
  const CheckReport report = check(options);
  if (interrupted()) throw Interrupted{};

  ReleaseRun run;
  run.ran =
      !report.model_check->failure && (report.verdict.only_accepts || !report.findings.empty() ||
                                       report.verdict.verified + report.verdict.compared > 0);
  run.is_verified = report.findings.empty() && report.verdict.kind() == ModelVerdict::Kind::kPassed;
  for (const NodeVerdict& node : report.model_check->verdicts) {
    if (node.assurance == Assurance::kVerified) run.verified_nodes.insert(node.title);
    if (node.assurance == Assurance::kCompared) run.compared_nodes.insert(node.title);
  }
  for (const ModelFinding& each : report.findings) {
    ReleaseFault fault =
        ReleaseFault::of(each.finding, cause_text(each.as_in_model(), report.target.target));
    for (const Problem* place : each.places)
      fault.nodes.insert(place->titles.begin(), place->titles.end());
    run.faults.push_back(std::move(fault));
  }
  std::ranges::stable_sort(run.faults, {}, &ReleaseFault::outcome);
  return run;
}

class FaultJudge final : public ReleaseJudge {
 public:
  explicit FaultJudge(const BisectOptions& options) : options_(options) {
    const std::string& text = options.test_case;
    const TargetName target = target_named(options.targets.at(0), options).target;
    std::error_code too_long_for_a_path;
    const bool is_path = std::filesystem::exists(text, too_long_for_a_path);
    OPDIFF_REQUIRE(is_path || (!text.ends_with(".onnx") && !text.ends_with(".tflite")),
                   "there is no file {}", text);
    if (is_path) finding_ = finding_to_bisect(text);
    const std::string line = finding_ && !has_choices(options) ? line_of_finding(text) : "";
    if (is_path && line.empty()) {
      require_reads(target, open_entries(text, options)[0].source->graph().format, text);
    } else {
      trial_ = is_path ? trial_of_line(line) : trial_for(text, options);
      within("target " + target.text, [&] { trial_on(target, *trial_); });
    }
  }

  std::array<ReleaseVerdict, 2> judge_ends(const std::string& good,
                                           const std::string& bad) override {
    const ReleaseRun on_bad = run_on(bad);
    const ReleaseRun on_good = run_on(good);
    if (!options_.any_failure && !on_bad.faults.empty()) {
      // A model may have several faults, and some of them in both releases.
      const auto own = std::ranges::find_if(on_bad.faults, [&](const ReleaseFault& fault) {
        return verdict_on(on_good, fault).state == ReleaseVerdict::State::kGood;
      });
      sought_ = own == on_bad.faults.end() ? on_bad.faults[0] : *own;
    }
    return {verdict_on(on_good, sought_), verdict_on(on_bad, sought_)};
  }

  ReleaseVerdict judge(const std::string& release) override {
    return verdict_on(run_on(release), sought_);
  }

  void finish(Bisection& bisection, const std::string& /*last_good*/,
              const std::string& /*first_bad*/) override {
    if (!finding_) return;
    const auto name_in = [](const std::string& target) {
      return target.substr(0, target.find_first_of("@:"));
    };
    const Path folder = options_.test_case;
    const bool has_other_cause = sought_ && is_judged(sought_->outcome) &&
                                 !finding_->cause_id.empty() && finding_->cause_id != sought_->key;
    if (name_in(finding_->target) != name_in(bisection.target) || has_other_cause ||
        finding_->outcome != bisection.verdicts[bisection.range.first_bad]->outcome) {
      notify("Note: the bug report in {} is about another target or fault, so it stays as it is.",
             folder.string());
      return;
    }
    try {
      write_bisection(folder, bisection);
      bisection.bug_report = folder / "report.md";
    } catch (const Error& error) {
      notify("Note: the bug report does not name the releases: {}", error.what());
    }
  }

 private:
  [[nodiscard]] ReleaseRun run_on(const std::string& release) const {
    return trial_ ? run_line_on(release, *trial_, static_cast<const JudgingOptions&>(options_))
                  : run_model_on(release, options_);
  }

  const BisectOptions& options_;
  std::optional<Trial> trial_;  // unset for a model
  std::optional<BisectedFinding> finding_;
  std::optional<ReleaseFault> sought_;
};

}  // namespace

std::unique_ptr<ReleaseJudge> make_fault_judge(const BisectOptions& options) {
  return std::make_unique<FaultJudge>(options);
}

}  // namespace opdiff::api

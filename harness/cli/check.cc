#include "harness/cli/model_session.h"
#include "harness/report/check_views.h"
#include "harness/report/finding_folder.h"
#include "harness/report/terminal.h"

namespace opdiff {

int check_command(const ModelOptions& options) {
  const Clock::time_point start = Clock::now();
  OPDIFF_REQUIRE(!options.folder.empty(), "-o needs the name of a folder");
  const ModelSession session(options);
  const Graph& graph = session.source->graph();
  Values values(*session.source, graph, session.inputs.tensors, session.hosts());
  const Survey survey = survey_model(graph, session.inputs.tensors, values, session.examination());
  const std::vector<ModelFinding> findings =
      explain_problems(survey.problems, session.examination(), session.hosts()[0]);

  const CheckReport report{
      session.run,          session.target,      survey, findings, session.inputs.generated,
      options.keep_weights, Clock::now() - start};
  int64_t faults = 0;
  for (const ModelFinding& each : findings) {
    if (report.has_folder(each)) write_finding(each.finding, session.target, session.run);
    faults += session.failing.contains(each.finding.outcome) ? 1 : 0;
  }
  const bool judged_none =
      !survey.verdicts.empty() && findings.empty() &&
      std::ranges::none_of(survey.verdicts, [](const NodeVerdict& verdict) {
        return verdict.outcome == Outcome::kPass || verdict.outcome == Outcome::kAccepted;
      });
  fmt::print("{}", options.json ? json_text(check_json(report)) : check_text(report));
  fmt::print(options.json ? stderr : stdout, "{}\n",
             faults > 0    ? fmt::format("Failed: {}. `opdiff fix` tries to rewrite the model.",
                                         counted(faults, "finding"))
             : judged_none ? "Failed: no node could be judged."
             : survey.only_accepts ? "Accepted. No value was computed."
                                   : "Passed.");
  return faults > 0 || judged_none ? kExitFaults : 0;
}

}  // namespace opdiff

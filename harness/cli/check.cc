#include "harness/cli/model_session.h"
#include "harness/report/check_views.h"
#include "harness/report/finding_folder.h"
#include "harness/report/terminal.h"
#include "harness/report/verdict_views.h"

namespace opdiff {

namespace {

// The main graph comes last. The target gets the untouched file for it only if no other graph of
// that file has failed, since that failure would be blamed on it too.
Survey survey_entries(const ModelSession& session, bool is_one_of_several) {
  const Examination examination = session.examination();
  std::vector<Survey> surveys(session.entries.size());
  bool is_cut_out = is_one_of_several;
  for (size_t k = surveys.size(); k-- > 0;) {
    const ModelEntry& entry = session.entries[k];
    surveys[k] = survey_model(
        {*entry.source, entry.calls, examination, session.hosts(), entry.scope, is_cut_out});
    is_cut_out = is_cut_out || surveys[k].failure;
  }
  for (Survey& other : std::span(surveys).subspan(1)) surveys[0].add(std::move(other));
  return std::move(surveys[0]);
}

}  // namespace

int check_command(const ModelOptions& options) {
  const Clock::time_point start = Clock::now();
  OPDIFF_REQUIRE(!options.folder.empty(), "-o needs the name of a folder");
  const ModelSession session(options);
  Survey survey = within(options.model, [&] {
    return survey_entries(session, !options.signature.empty() && !session.entries[0].scope.empty());
  });
  const std::vector<ModelFinding> findings =
      explain_problems(survey.problems, session.examination(), session.hosts()[0]);
  const ModelVerdict verdict(survey, findings, session.failing);
  if (verdict.compared > 0) append(survey.notes, session.notes);

  Strings generated;
  for (const ModelEntry& entry : session.entries) append(generated, entry.generated_inputs);
  const CheckReport report{
      session.run,          session.target,      survey, findings, verdict, generated,
      options.keep_weights, Clock::now() - start};
  for (const ModelFinding& each : findings) {
    if (report.has_folder(each)) write_finding(each.finding, session.target, session.run);
  }
  fmt::print("{}", options.json ? json_text(check_json(report)) : check_text(report));
  fmt::print(options.json ? stderr : stdout, "{}{}\n", verdict_text(verdict),
             verdict.faults > 0 ? " `opdiff fix` tries to rewrite the model." : "");
  return verdict.fails_the_command(session.failing) ? kExitFaults : 0;
}

}  // namespace opdiff

#include "harness/cli/model_session.h"
#include "harness/report/check_views.h"
#include "harness/report/finding_folder.h"
#include "harness/report/terminal.h"
#include "harness/report/verdict_views.h"

namespace opdiff {

namespace {

// The main graph comes last. The target gets the untouched file for it only if no other graph of
// that file has failed, since that failure would be blamed on it too.
ModelCheck check_entries(const ModelSession& session, bool is_one_of_several) {
  const TargetSession target_session = session.target_session();
  std::vector<ModelCheck> model_checks(session.entries.size());
  bool is_cut_out = is_one_of_several;
  for (size_t k = model_checks.size(); k-- > 0;) {
    const ModelEntry& entry = session.entries[k];
    model_checks[k] = check_model(
        {*entry.source, entry.calls, target_session, session.hosts(), entry.scope, is_cut_out});
    is_cut_out = is_cut_out || model_checks[k].failure;
  }
  for (ModelCheck& other : std::span(model_checks).subspan(1))
    model_checks[0].add(std::move(other));
  return std::move(model_checks[0]);
}

}  // namespace

int check_command(const ModelOptions& options) {
  const Clock::time_point start = Clock::now();
  OPDIFF_REQUIRE(!options.folder.empty(), "-o needs the name of a folder");
  const ModelSession session(options);
  ModelCheck model_check = within(options.model, [&] {
    return check_entries(session, !options.signature.empty() && !session.entries[0].scope.empty());
  });
  const std::vector<ModelFinding> findings =
      explain_problems(model_check.problems, session.target_session(), session.hosts()[0]);
  const ModelVerdict verdict(model_check, findings, session.failing);
  if (verdict.compared > 0) append(model_check.notes, session.notes);

  Strings generated;
  for (const ModelEntry& entry : session.entries) append(generated, entry.generated_inputs);
  const CheckReport report{session.run, session.target, model_check,          findings,
                           verdict,     generated,      options.keep_weights, Clock::now() - start};
  for (const ModelFinding& each : findings) {
    if (report.has_folder(each)) write_finding(each.finding, session.target, session.run);
  }
  fmt::print("{}", options.json ? json_text(check_json(report)) : check_text(report));
  fmt::print(options.json ? stderr : stdout, "{}{}\n", verdict_text(verdict),
             verdict.faults > 0 ? " `opdiff fix` tries to rewrite the model." : "");
  return verdict.fails_the_command(session.failing) ? kExitFaults : 0;
}

}  // namespace opdiff

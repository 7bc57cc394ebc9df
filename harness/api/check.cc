#include "harness/api/check_entries.h"
#include "harness/api/given_cases.h"
#include "harness/api/judge_targets.h"
#include "harness/api/model_session.h"
#include "harness/report/finding_folder.h"
#include "reference_ops/core/collections.h"
#include "targets/platform/notes.h"

namespace opdiff::api {
namespace {

// With several data sets or with expected outputs, this runs all the sets, and leaves the first
// entry with the calls on which its layers are to be judged.
std::optional<DataSetResults> choose_calls(ModelSession& session, const ModelOptions& options) {
  ModelEntry& entry = session.entries[0];
  if (options.expect.empty() && (!entry.data_sets || entry.calls.size() == 1)) return std::nullopt;
  GivenDataSets given = entry.data_sets ? *entry.data_sets : data_sets_of(entry.calls);
  if (!options.expect.empty()) {
    OPDIFF_REQUIRE(entry.generated_inputs.empty(),
                   "--expect needs the inputs that the framework had, but --input lacks: {}",
                   join(entry.generated_inputs, ", "));
    add_expected_outputs(given, entry.source->graph(), options.expect);
  }
  entry.calls.clear();
  // Another signature's failure must not count against this one.
  DataSetResults results = run_data_sets(*entry.source, given.sets, session.target_session(),
                                         session.hosts()[0], !entry.scope.empty());
  for (const size_t set : results.chosen) entry.calls.push_back(given.sets.inputs(set));
  return results;
}

CheckReport check_first_target(const ModelOptions& options, const Callbacks& callbacks) {
  const Clock::time_point start = Clock::now();
  ModelSession session(options, callbacks);
  std::optional<DataSetResults> data_sets = choose_calls(session, options);
  const auto model_check = std::make_shared<ModelCheck>(within(
      options.model, [&] { return check_entries(session, session.target_session(), true); }));
  std::vector<ModelFinding> findings =
      explain_problems(model_check->problems, session.target_session(), session.hosts()[0]);
  ModelVerdict verdict(*model_check, findings, session.run.failing);
  if (data_sets) verdict.unsettled_data_sets = data_sets->unsettled;
  if (data_sets && data_sets->exporter) verdict.exporter = data_sets->exporter->verdict;
  verdict.fails_for_exporter =
      verdict.exporter == PartyVerdict::kWrong && session.run.failing.contains(Outcome::kMismatch);
  if (verdict.compared > 0 && session.host_is_target)
    model_check->notes.emplace_back(
        "The host is the target itself, so comparing the two shows little. --host names another.");

  Strings generated;
  for (const ModelEntry& entry : session.entries) append(generated, entry.generated_inputs);
  CheckReport report{session.run, session.target, model_check,         std::move(findings),
                     verdict,     generated,      options.keep_weights};
  report.data_sets = std::move(data_sets);
  if (verdict.faults > 0) report.cure = cure_for(*model_check, session);
  report.has_rewrite =
      has_rewrite_to_try(report.findings, session.run.failing, *session.entries[0].source);
  report.elapsed = Clock::now() - start;
  callbacks.on_target_done();
  for (const ModelFinding& each : report.findings) {
    if (report.has_folder(each)) write_finding(each.finding, report.target, report.run);
  }
  return report;
}

// A mistake in a later target must not show only after the earlier ones have been checked.
void prepare_targets(const ModelOptions& options, const Callbacks& callbacks) {
  const Format format = open_model(model_file_at(options.model))->graph().format;
  std::vector<TargetName> targets;
  for (const std::string& text : options.targets) {
    targets.push_back(target_named(text, options).target);
    require_reads(targets.back(), format, options.model);
  }
  callbacks.on_start();
  for (const TargetName& target : targets) PreparedTarget(target).make_target()->version();
}

}  // namespace

CheckReports check_targets(const ModelOptions& options, const Callbacks& callbacks) {
  OPDIFF_REQUIRE(!options.folder.empty(), "-o needs the name of a folder");
  OPDIFF_REQUIRE(!options.targets.empty(), "there is no target to check the model on");
  if (options.targets.size() > 1) prepare_targets(options, callbacks);
  // A folder may be given as "." or with a slash at its end.
  const Path model = (std::filesystem::absolute(options.model) / "").lexically_normal();
  CheckReports checks{model.parent_path().filename().string()};
  for (const std::string& target : options.targets) {
    ModelOptions own = options;
    own.targets = {target};
    checks.reports.push_back(check_first_target(own, callbacks));
  }
  // A verdict is worth having even where nothing can be written.
  try {
    const Path file = Path(options.folder) / kCheckResultsName;
    write_check_results(checks, file);
    checks.results_file = file;
  } catch (const Error& error) {
    notify("Note: the results for `opdiff report` are not stored: {}", error.what());
  }
  return checks;
}

CheckReport check(const ModelOptions& options, const Callbacks& callbacks) {
  ModelOptions first = options;
  first.targets.resize(std::min<size_t>(first.targets.size(), 1));
  return std::move(check_targets(first, callbacks).reports[0]);
}

}  // namespace opdiff::api

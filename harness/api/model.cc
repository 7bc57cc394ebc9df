#include "harness/api/model.h"

#include "harness/api/model_session.h"
#include "harness/model/piece_verdict.h"
#include "harness/report/finding_folder.h"
#include "reference_ops/core/collections.h"
#include "targets/platform/notes.h"

namespace opdiff::api {
namespace {

ModelCheck check_entries(ModelSession& session, const TargetSession& target_session) {
  std::vector<ModelCheck> checks;
  session.for_each_entry([&](const ModelEntry& entry, bool is_cut_out) {
    checks.push_back(check_model(
        {*entry.source, entry.calls, target_session, session.hosts(), entry.scope, is_cut_out}));
    return checks.back().failure.has_value();
  });
  // The report starts with the main graph, which was checked last.
  ModelCheck all = std::move(checks.back());
  for (size_t k = checks.size() - 1; k-- > 0;) all.add(std::move(checks[k]));
  return all;
}

// The first of the backend's own options with which the model has no problem, if there is one. The
// failing pieces are tried first, since they are quick to run.
std::string cure_for(const ModelCheck& model_check, ModelSession& session) {
  const TargetSession usual = session.target_session();
  for (const std::string& cure : session.target.target.backend->cures) {
    const Strings parts = split(cure, '=');
    TargetName changed = session.target.target;
    if (usual.is_out_of_time() || !changed.options.emplace(parts.at(0), parts.at(1)).second)
      continue;
    usual.show_progress("trying " + cure);
    const std::unique_ptr<Target> target = PreparedTarget(changed).make_target();
    const TargetSession cured{*target, usual.policy,   usual.timeout,
                              false,   usual.deadline, usual.show_progress};
    const Trial& first = model_check.problems.front().trial;
    if (!first.execution.failure && !first.is_held_to_host && is_fully_known(first.graph())) {
      const std::optional<Trial> again = judge_if_able(first.built.test, cured);
      if (again && again->failed()) continue;
    }
    const ModelCheck with_cure = check_entries(session, cured);
    if (!with_cure.failure && with_cure.problems.empty() && !with_cure.differs_from_host &&
        !cured.is_out_of_time())
      return cure;
  }
  return "";
}

// A model's external data lies beside it, so only a model file may be replaced.
void check_destination(const ModelOptions& options) {
  std::error_code absent;
  OPDIFF_REQUIRE(!options.file.empty() && !std::filesystem::is_directory(options.file, absent),
                 "-o needs the name of a file");
  OPDIFF_REQUIRE(!std::filesystem::equivalent(model_file_at(options.model), options.file, absent),
                 "-o is the model itself, and `fix` never overwrites that");
  const std::string suffix = lower_case(Path(options.file).extension().string());
  OPDIFF_REQUIRE(
      !std::filesystem::exists(options.file, absent) || suffix == ".onnx" || suffix == ".tflite",
      "-o would replace {}, which is no .onnx or .tflite file", options.file);
}

// Each graph is fixed in the file that the fix of the one before has made.
FixResult fix_entries(ModelSession& session, bool may_fix_lengths, std::string& cure) {
  const TargetSession target_session = session.target_session();
  bool has_tried_options = false;
  const auto try_options = [&](const ModelCheck& model_check) {
    if (std::exchange(has_tried_options, true)) return;
    cure = cure_for(model_check, session);
    if (!cure.empty())
      notify("The target's option {} cures this model as it is. Rewrites are tried all the same.",
             cure);
  };
  FixResult all;
  session.for_each_entry([&](ModelEntry& entry, bool is_cut_out) {
    OPDIFF_REQUIRE(entry.calls.size() == 1 || entry.are_calls_generated,
                   "`fix` takes one data set, but it has {}", entry.calls.size());
    if (!all.model.empty()) entry.source = open_tflite(all.model)->of_signature(entry.signature);
    FixResult result =
        fix_model({*entry.source, entry.calls[0], entry.signature, target_session, session.hosts(),
                   session.run.failing, may_fix_lengths, entry.scope, is_cut_out, try_options});
    if (!result.model.empty()) all.model = std::move(result.model);
    append(all.done, std::move(result.done));
    append(all.left, std::move(result.left));
    append(all.interface_changes, std::move(result.interface_changes));
    append(all.notes, std::move(result.notes));
    all.is_bit_identical = all.is_bit_identical && result.is_bit_identical;
    all.partitions += result.partitions;
    all.verdict.add(result.verdict);
    return result.verdict.has_findings;
  });
  return all;
}

}  // namespace

CheckReport check(const ModelOptions& options, const Callbacks& callbacks) {
  const Clock::time_point start = Clock::now();
  OPDIFF_REQUIRE(!options.folder.empty(), "-o needs the name of a folder");
  ModelSession session(options, callbacks);
  const auto model_check = std::make_shared<ModelCheck>(
      within(options.model, [&] { return check_entries(session, session.target_session()); }));
  std::vector<ModelFinding> findings =
      explain_problems(model_check->problems, session.target_session(), session.hosts()[0]);
  const ModelVerdict verdict(*model_check, findings, session.run.failing);
  if (verdict.compared > 0 && session.host_is_target)
    model_check->notes.emplace_back(
        "The host is the target itself, so comparing the two shows little. --host names another.");

  Strings generated;
  for (const ModelEntry& entry : session.entries) append(generated, entry.generated_inputs);
  CheckReport report{session.run, session.target, model_check,         std::move(findings),
                     verdict,     generated,      options.keep_weights};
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

FixReport fix(const ModelOptions& options, const Callbacks& callbacks) {
  check_destination(options);
  ModelSession session(options, callbacks);
  const ModelEntry& first = session.entries[0];
  const std::string unchanged =
      first.signature.empty() ? first.source->bytes() : read_file(model_file_at(options.model));
  FixReport report{session.target.target, session.run.failing, {}};
  report.result = within(
      options.model, [&] { return fix_entries(session, !options.shapes.empty(), report.cure); });
  callbacks.on_target_done();
  const FixResult& result = report.result;
  // If nothing is wrong, the model is copied, so that the next step of a script finds its file.
  if (!result.done.empty() || result.left.empty()) {
    write_file(options.file, result.done.empty() ? unchanged : result.model);
    report.written = options.file;
  }
  return report;
}

}  // namespace opdiff::api

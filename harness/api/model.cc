#include "harness/api/model.h"

#include "harness/api/check_entries.h"
#include "reference_ops/core/collections.h"
#include "targets/platform/notes.h"

namespace opdiff::api {
namespace {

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
                   "`fix` takes one data set, but it has {}; give --input the one that `check` "
                   "names as the worst",
                   entry.data_sets ? entry.data_sets->sets.names.size() : entry.calls.size());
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

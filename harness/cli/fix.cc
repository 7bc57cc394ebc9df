#include "harness/cli/model_session.h"
#include "harness/fix/fix_model.h"
#include "harness/report/finding_text.h"
#include "harness/report/json.h"
#include "harness/report/terminal.h"
#include "harness/report/verdict_views.h"

namespace opdiff {
namespace {

constexpr int kFixVersion = 1;

std::string equivalence_of(const FixResult& repair) {
  return repair.is_bit_identical ? "bit-identical" : "equal within the bound";
}

Json steps_json(const std::vector<FixResult::Step>& steps) {
  Json list = Json::array();
  for (const FixResult::Step& step : steps)
    list.push_back({{"nodes", step.nodes},
                    {"outcome", name_of(step.outcome)},
                    {"cause", step.cause},
                    {"rewrites", step.rewrites},
                    {"tried", step.tried}});
  return list;
}

std::string repair_text(const FixResult& repair) {
  Strings lines;
  for (const auto* steps : {&repair.done, &repair.left}) {
    for (const FixResult::Step& step : *steps) {
      lines.push_back(fmt::format("{} {}: {}: {}", step.rewrites.empty() ? "NOT FIXED" : "Fixed",
                                  join(step.nodes, " with "), name_of(step.outcome), step.cause));
      if (!step.rewrites.empty()) {
        lines.push_back("    by: " + join(step.rewrites, ", then "));
        continue;
      }
      for (const std::string& attempt : step.tried) lines.push_back("    " + attempt);
      if (step.tried.empty()) lines.emplace_back("    opdiff has no rewrite for these operators.");
    }
  }
  if (!repair.done.empty()) {
    lines.push_back(fmt::format("By the reference, the results are {}.", equivalence_of(repair)));
    lines.emplace_back(repair.interface_changes.empty() ? "The inputs and outputs are the same."
                                                        : "The inputs and outputs have changed:");
    for (const std::string& change : repair.interface_changes) lines.push_back("    " + change);
  }
  if (repair.partitions > 0)
    lines.push_back(
        fmt::format("The delegate takes it in {}.", counted(repair.partitions, "partition")));
  std::string text;
  for (const Strings& part : {lines, repair.notes}) {
    for (const std::string& line : part) text += printable(line) + "\n";
  }
  return text;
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

// As in `check`, the main graph comes last. Each repair starts from the file of the one before.
FixResult repair_entries(ModelSession& session, const ModelOptions& options) {
  const TargetSession target_session = session.target_session();
  FixResult all;
  bool is_cut_out = !options.signature.empty() && !session.entries[0].scope.empty();
  for (auto entry = session.entries.rbegin(); entry != session.entries.rend(); ++entry) {
    OPDIFF_REQUIRE(entry->calls.size() == 1, "`fix` takes one data set, but it has {}",
                   entry->calls.size());
    if (!all.model.empty()) entry->source = open_tflite(all.model)->of_signature(entry->signature);
    FixResult repair = fix_model({std::move(entry->source), entry->calls[0], entry->signature,
                                  target_session, session.hosts(), session.failing,
                                  !options.shapes.empty(), entry->scope, is_cut_out});
    is_cut_out = is_cut_out || repair.verdict.has_findings;
    if (!repair.model.empty()) all.model = std::move(repair.model);
    append(all.done, std::move(repair.done));
    append(all.left, std::move(repair.left));
    append(all.interface_changes, std::move(repair.interface_changes));
    append(all.notes, std::move(repair.notes));
    all.is_bit_identical = all.is_bit_identical && repair.is_bit_identical;
    all.partitions += repair.partitions;
    all.verdict.add(repair.verdict);
  }
  return all;
}

}  // namespace

int fix_command(const ModelOptions& options) {
  check_destination(options);
  ModelSession session(options);
  const ModelEntry& first = session.entries[0];
  const std::string model =
      first.signature.empty() ? first.source->bytes() : read_file(model_file_at(options.model));
  const FixResult repair = within(options.model, [&] { return repair_entries(session, options); });
  // With nothing wrong, a copy keeps a script's next step working.
  const bool writes = !repair.done.empty() || repair.left.empty();
  if (writes) write_file(options.file, repair.done.empty() ? model : repair.model);

  Json json{{"format", "opdiff-fix"},
            {"version", kFixVersion},
            {"path", writes ? Json(options.file) : Json()},
            {"fixed", steps_json(repair.done)},
            {"left", steps_json(repair.left)},
            {"equivalence", equivalence_of(repair)},
            {"interface_changes", repair.interface_changes},
            {"partitions", repair.partitions},
            {"notes", repair.notes},
            {"basis", session.target.target.basis()}};
  json.update(verdict_fields(repair.verdict));
  fmt::print("{}", options.json ? json_text(json)
                                : basis_note(session.target.target) + repair_text(repair));
  const std::string written =
      !writes ? "Nothing was written."
              : fmt::format("Wrote {}{}", repair.done.empty() ? "an unchanged copy to " : "",
                            options.file);
  const std::string verdict =
      !repair.left.empty()
          ? fmt::format("Failed: {} left.", counted(std::ssize(repair.left), "problem"))
      : repair.verdict.kind() == ModelVerdict::Kind::kPassed ? "Nothing fails on the target."
                                                             : verdict_text(repair.verdict);
  fmt::print(options.json ? stderr : stdout, "{} {}\n", verdict, printable(written));
  return repair.verdict.fails_the_command(session.failing) ? kExitFaults : 0;
}

}  // namespace opdiff

#include "fuzz/case/line.h"
#include "golden/catalogue.h"
#include "harness/cli/inputs.h"
#include "harness/cli/judging.h"
#include "harness/report/json.h"
#include "harness/report/terminal.h"
#include "reference_ops/interpreter/evaluator.h"
#include "targets/formats/model_file.h"
#include "targets/formats/onnx/test_layout.h"

namespace opdiff {
namespace {

void print_changes(const std::vector<Catalogue::Change>& changes, Json json,
                   const std::string& summary, bool as_json) {
  json["changed"] = Json::array();
  for (const Catalogue::Change& change : changes) {
    json["changed"].push_back({{"name", change.name}, {"what", change.what}});
    if (!as_json) fmt::print("{}\n", printable(fmt::format("  {}: {}", change.name, change.what)));
  }
  fmt::print("{}", as_json ? json_text(json) : printable(summary) + "\n");
}

std::string entries_text(int64_t count) {
  return fmt::format("{} {}", count, count == 1 ? "entry" : "entries");
}

Format format_of_entry(const Catalogue& catalogue, const GoldenEntry& entry) {
  return within("entry " + entry.name, [&] {
    if (entry.source != kStoredEntry) return parse_line(entry.source).format();
    return model_in(catalogue.folder_of(entry)).value_or("").extension() == ".tflite"
               ? Format::kTflite
               : Format::kOnnx;
  });
}

Trial golden_trial(const Catalogue& catalogue, const GoldenEntry& entry) {
  Trial trial =
      entry.source == kStoredEntry
          ? Trial::of(catalogue.compute(entry).test, catalogue.folder_of(entry).string())
          : within("entry " + entry.name, [&] { return Trial::of(parse_line(entry.source)); });
  catalogue.require_intact(entry, trial.built);
  return trial;
}

int judge_on_catalogue(const Catalogue& catalogue, const GoldenOptions& options) {
  const Planner planner = [&](const TargetName& target) {
    GoldenEntries own = catalogue.entries(options.only);
    std::erase_if(own, [&](const GoldenEntry& entry) {
      return format_of_entry(catalogue, entry) != target.format();
    });
    OPDIFF_REQUIRE(!own.empty(), "it reads {}, and no chosen entry is in that format",
                   title_of(target.format()));
    Plan plan{[&catalogue, own](int64_t i) { return golden_trial(catalogue, own[i]); },
              std::ssize(own)};
    plan.generated = false;
    return plan;
  };
  using enum Outcome;
  return judge_targets(options, planner, {"golden", options.folder},
                       {kMismatch, kImprecise, kCrash, kTimeout});
}

// Empty unless the folder is a finding whose case is a line.
std::string line_of_finding(const Path& folder) {
  if (!std::filesystem::exists(folder / "finding.json")) return "";
  const Json finding = Json::parse(read_file(folder / "finding.json"), nullptr, false);
  OPDIFF_REQUIRE(finding.contains("case") && finding["case"].is_string(), "{} is damaged",
                 (folder / "finding.json").string());
  try {
    return to_line(parse_line(finding["case"].get<std::string>()));
  } catch (const Error&) {
    return "";  // it names a user's model
  }
}

std::string add_case(Catalogue& catalogue, const GoldenOptions& options) {
  const std::string given = join(options.words, " ");
  std::error_code too_long_for_a_path;
  const bool is_file = std::filesystem::is_regular_file(given, too_long_for_a_path);
  OPDIFF_REQUIRE(is_file || options.inputs.empty(),
                 "--input goes with a model file, but there is none at '{}'", given);
  const std::string line = is_file ? "" : model_in(given) ? line_of_finding(given) : given;
  if (!line.empty()) {
    const Spec spec = within(fmt::format("'{}' is no model, test folder or valid case line", given),
                             [&] { return parse_line(line); });
    return catalogue.add({options.name, to_line(spec)},
                         fmt::format("{}-{}", name_of(spec.format()), spec.family()), {});
  }
  Case test = is_file ? read_model_file(given) : read_test_layout(given).test;
  if (is_file) test.calls = {read_inputs(options.inputs, test.graph)};
  within(given, [&] { evaluate_calls(test.graph, test.calls); });
  return catalogue.add({options.name, std::string(kStoredEntry)},
                       std::filesystem::canonical(given).stem().string(), test);
}

}  // namespace

int golden_verify_command(const GoldenOptions& options) {
  const Catalogue catalogue(options.catalogue);
  const GoldenEntries entries = catalogue.entries(options.only);
  if (!options.targets.empty()) return judge_on_catalogue(catalogue, options);
  const std::vector<Catalogue::Change> changes = catalogue.verify(entries);
  print_changes(changes, {{"entries", entries.size()}},
                changes.empty()
                    ? fmt::format("Every bit of {} is as its digests say, in {}.",
                                  entries_text(std::ssize(entries)), catalogue.title())
                    : fmt::format("Failed: the digests differ in {} of {}, in {}.", changes.size(),
                                  entries_text(std::ssize(entries)), catalogue.title()),
                options.json);
  return changes.empty() ? 0 : kExitFaults;
}

int golden_regen_command(const GoldenOptions& options) {
  Catalogue catalogue(options.catalogue, Catalogue::Access::kChange);
  const std::vector<Catalogue::Change> changes = catalogue.regenerate();
  print_changes(
      changes, Json::object(),
      fmt::format("{} changed in {}.", entries_text(std::ssize(changes)), catalogue.title()),
      options.json);
  return 0;
}

int golden_add_command(const GoldenOptions& options) {
  Catalogue catalogue(options.catalogue, Catalogue::Access::kCreateOrChange);
  const std::string name = add_case(catalogue, options);
  fmt::print(
      "{}",
      options.json
          ? json_text({{"name", name}})
          : printable(fmt::format("It is the entry {} in {}.", name, catalogue.title())) + "\n");
  return 0;
}

}  // namespace opdiff

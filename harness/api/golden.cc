#include "harness/api/golden.h"

#include "fuzz/case/line.h"
#include "fuzz/generate/op_words.h"
#include "harness/api/deep_models.h"
#include "harness/api/judge_targets.h"
#include "harness/api/model_case.h"
#include "harness/report/finding_folder.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/interpreter/evaluator.h"
#include "targets/formats/model_file.h"

namespace opdiff::api {
namespace {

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

std::string add_case(Catalogue& catalogue, const GoldenOptions& options) {
  const std::string& given = options.source;
  std::error_code too_long_for_a_path;
  const bool is_file = std::filesystem::is_regular_file(given, too_long_for_a_path);
  const bool is_folder = model_in(given).has_value();
  OPDIFF_REQUIRE(is_file || is_folder || !has_choices(options),
                 "--input goes with a model file, as do --shape, --calls and --signature, but "
                 "there is none at '{}'",
                 given);
  const std::string line = is_file || has_choices(options) ? ""
                           : is_folder                     ? line_of_finding(given)
                                                           : given;
  if (!line.empty()) {
    const Spec spec = within(fmt::format("'{}' is no model, test folder or valid case line", given),
                             [&] { return parse_line(line); });
    return catalogue.add({options.name, to_line(spec)},
                         fmt::format("{}-{}", name_of(spec.format()), spec.family()), {});
  }
  const Case test = case_of_model(given, options);
  within(given, [&] { evaluate_calls(test.graph, test.calls); });
  return catalogue.add({options.name, std::string(kStoredEntry)},
                       std::filesystem::canonical(given).stem().string(), test);
}

}  // namespace

GoldenList golden_list(const GoldenOptions& options) {
  const Catalogue catalogue(options.catalogue);
  std::map<Format, Strings> families;
  for (const Format format : {Format::kOnnx, Format::kTflite}) {
    if (!options.targets.empty() && TargetName::parse(options.targets[0]).format() != format)
      continue;
    Strings& own = families[format];
    for (const std::string& op : options.ops)
      append(own, families_counted_for(parse_op_word(op), format));
  }
  GoldenList list{catalogue.entries(options.only)};
  std::erase_if(list.entries, [&](const GoldenEntry& entry) {
    const auto own = families.find(format_of_entry(catalogue, entry));
    if (own == families.end()) return true;
    return !options.ops.empty() && (entry.source == kStoredEntry ||
                                    !contains(own->second, parse_line(entry.source).family()));
  });
  return list;
}

GoldenChanges golden_verify(const GoldenOptions& options) {
  const Catalogue catalogue(options.catalogue);
  const GoldenEntries entries = catalogue.entries(options.only);
  return {catalogue.title(), catalogue.verify(entries), std::ssize(entries)};
}

RunReport golden_judge(const GoldenOptions& options, const Callbacks& callbacks) {
  const Catalogue catalogue(options.catalogue);
  const GoldenEntries entries = catalogue.entries(options.only);
  const Planner planner = [&](const TargetName& target) {
    GoldenEntries own = entries;
    std::erase_if(own, [&](const GoldenEntry& entry) {
      return format_of_entry(catalogue, entry) != target.format();
    });
    OPDIFF_REQUIRE(!own.empty(), "it reads {}, and no chosen entry is in that format",
                   title_of(target.format()));
    Plan plan{[&catalogue, own](int64_t i) { return golden_trial(catalogue, own[i]); },
              std::ssize(own)};
    plan.generated = false;
    plan.judge_further = judge_folder_by_nodes;
    return plan;
  };
  return judge_targets(options, planner, report_for(Command::kGolden, options), callbacks);
}

GoldenChanges golden_regenerate(const GoldenOptions& options) {
  Catalogue catalogue(options.catalogue, Catalogue::Access::kChange);
  return {catalogue.title(), catalogue.regenerate()};
}

GoldenAddition golden_add(const GoldenOptions& options) {
  Catalogue catalogue(options.catalogue, Catalogue::Access::kCreateOrChange);
  return {catalogue.title(), add_case(catalogue, options)};
}

}  // namespace opdiff::api

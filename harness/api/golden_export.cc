#include "harness/api/export_limits.h"
#include "harness/api/golden.h"
#include "harness/api/judge_targets.h"
#include "reference_ops/core/collections.h"
#include "targets/formats/model_file.h"

namespace opdiff::api {
namespace {

// It keeps a header of the built-in catalogue small. Users who add a model want it whatever its
// size.
constexpr size_t kUsualBytesOfALine = 32768;
// The header's limits are floats, which cannot hold such integers.
constexpr int kBitsPastFloat = 32;

size_t bytes_of(const Expectation& expectation) {
  size_t bytes = 0;
  for (const Bounds& call : expectation.bounds) {
    for (const Bound& bound : call) {
      bytes += bound.nominal().bytes().size() +
               (bound.exact() ? 0 : 2 * sizeof(float) * bound.nominal().size());
    }
  }
  return bytes;
}

size_t bytes_of(const ExportedCase& exported) {
  size_t bytes =
      model_of(exported.test).size() + bytes_of(exported.outputs) + bytes_of(exported.of_layers);
  for (const NamedTensors& call : exported.test.calls) {
    for (const auto& input : call) bytes += input.second.bytes().size();
  }
  return bytes;
}

// Empty if the profile cannot compute it.
std::optional<ExportedCase> prepare(const Catalogue& catalogue, const GoldenEntry& entry,
                                    const AccuracyPolicy& policy, bool with_layers) {
  BuiltCase built = catalogue.compute(entry);
  catalogue.require_intact(entry, built);
  std::optional<Expectation> outputs = expectation_of(built.test.graph, built.test.calls, policy);
  if (!outputs) return std::nullopt;
  drop_needless_limits(*outputs, kBitsPastFloat);
  ExportedCase exported{entry.name, entry.source, std::move(built.test), std::move(*outputs)};
  if (!with_layers) return exported;
  exported.layers = layers_of(exported.test);
  std::optional<Expectation> layers = expectation_of(
      with_layers_as_outputs(exported.test.graph, exported.layers), exported.test.calls, policy);
  if (!layers) return std::nullopt;
  drop_needless_limits(*layers, 0);
  exported.of_layers = std::move(*layers);
  return exported;
}

}  // namespace

GoldenExport golden_export(const GoldenOptions& options) {
  OPDIFF_REQUIRE(!options.folder.empty(), "-o needs the name of a folder");
  const Catalogue catalogue(options.catalogue);
  const Path folder = options.folder;
  const auto wants = [&](std::string_view form) {
    return options.forms.empty() || contains(options.forms, form);
  };
  const AccuracyPolicy policy = report_for(Command::kGolden, options).policy;
  CHeader header(options.layers);
  GoldenExport report{options.profile, options.header_case_bytes.value_or(kUsualBytesOfALine)};
  for (const GoldenEntry& entry : catalogue.entries(options.only)) {
    const std::optional<ExportedCase> exported = prepare(catalogue, entry, policy, options.layers);
    if (!exported) {
      report.not_in_profile.push_back(entry.name);
      continue;
    }
    const auto counted_in = [&](std::string_view part) {
      ++report.written[(folder / part).string()];
      return folder / part;
    };
    if (wants("layout"))
      export_test_layout(counted_in(name_of(exported->test.graph.format)), *exported);
    if (wants("npy")) export_arrays(counted_in("npy"), *exported, true);
    if (wants("raw")) export_arrays(counted_in("raw"), *exported, false);
    if (!wants("c")) continue;
    const bool has_size_limit = options.header_case_bytes || entry.source != kStoredEntry;
    if (has_size_limit && bytes_of(*exported) > report.header_case_bytes) {
      report.too_large.push_back(entry.name);
    } else if (is_conclusive(exported->outputs.bounds, policy) && header.add(*exported)) {
      counted_in("opdiff_golden.h");
    } else {
      report.not_in_header.push_back(entry.name);
    }
  }
  if (wants("c")) write_file(folder / "opdiff_golden.h", header.text());
  return report;
}

}  // namespace opdiff::api

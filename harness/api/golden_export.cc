#include "golden/export/export.h"
#include "harness/api/golden.h"
#include "harness/judge/comparison.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/interpreter/evaluator.h"
#include "targets/formats/model_file.h"

namespace opdiff::api {
namespace {

// Bounds each element by the lowest and the highest value that any profile gives.
std::vector<Bounds> span_of_profiles(const ExportedCase& exported) {
  std::vector<Bounds> spans;
  for (const Tensors& outputs : exported.expected)
    spans.emplace_back(outputs.begin(), outputs.end());
  for (const Profile profile : kProfiles) {
    const std::vector<Tensors> calls =
        evaluate_if_able(exported.test.graph, exported.test.calls, profile)
            .value_or(exported.expected);
    for (size_t call = 0; call < calls.size(); ++call) {
      for (size_t k = 0; k < calls[call].size(); ++k) {
        Intervals ranges = spans[call][k].ranges();
        std::ranges::transform(ranges, Bound(calls[call][k]).ranges(), ranges.begin(), hull);
        spans[call][k] = Bound(exported.expected[call][k], std::move(ranges));
      }
    }
  }
  return spans;
}

size_t bytes_of(const ExportedCase& exported) {
  size_t bytes = model_of(exported.test).size();
  for (size_t call = 0; call < exported.expected.size(); ++call) {
    for (const auto& input : exported.test.calls[call]) bytes += input.second.bytes().size();
    for (const Bound& bound : exported.bounds[call]) {
      bytes += bound.nominal().bytes().size() +
               (bound.exact() ? 0 : 2 * sizeof(float) * bound.nominal().size());
    }
  }
  return bytes;
}

// Empty if the profile cannot compute it.
std::optional<ExportedCase> prepare(const Catalogue& catalogue, const GoldenEntry& entry,
                                    const AccuracyPolicy& policy) {
  BuiltCase built = catalogue.compute(entry);
  catalogue.require_intact(entry, built);
  const std::optional<Profile> profile = policy.precision.profile;
  const std::optional<std::vector<Tensors>> expected =
      profile ? evaluate_if_able(built.test.graph, built.test.calls, *profile) : built.expected;
  if (!expected) return std::nullopt;
  ExportedCase exported{entry.name, entry.source, std::move(built.test), *expected, {}};
  CallBounds allowed(policy);
  for (const NamedTensors& inputs : exported.test.calls)
    exported.bounds.push_back(allowed.next(exported.test.graph, inputs));
  const bool is_all_integer = std::ranges::all_of(
      exported.expected[0], [](const Tensor& output) { return output.type_info().is_integer(); });
  if (is_all_integer && follows_profile(exported.test.graph) &&
      !is_conclusive(exported.bounds, policy))
    exported.bounds = span_of_profiles(exported);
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
  AccuracyPolicy policy;
  policy.precision.profile = profile_named(options.profile);
  CHeader header;
  GoldenExport report{options.profile, options.header_case_bytes};
  for (const GoldenEntry& entry : catalogue.entries(options.only)) {
    const std::optional<ExportedCase> exported = prepare(catalogue, entry, policy);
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
    if (bytes_of(*exported) > options.header_case_bytes) {
      report.too_large.push_back(entry.name);
    } else if (is_conclusive(exported->bounds, policy) && header.add(*exported)) {
      counted_in("opdiff_golden.h");
    } else {
      report.not_in_header.push_back(entry.name);
    }
  }
  if (wants("c")) write_file(folder / "opdiff_golden.h", header.text());
  return report;
}

}  // namespace opdiff::api

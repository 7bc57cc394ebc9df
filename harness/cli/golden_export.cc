#include "golden/catalogue.h"
#include "golden/export/export.h"
#include "harness/cli/commands.h"
#include "harness/judge/comparison.h"
#include "harness/report/json.h"
#include "harness/report/terminal.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/interpreter/evaluator.h"
#include "targets/formats/model_file.h"

namespace opdiff {
namespace {

// From the lowest to the highest value that any profile gives.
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

int golden_export_command(const GoldenOptions& options) {
  OPDIFF_REQUIRE(!options.folder.empty(), "-o needs the name of a folder");
  const Catalogue catalogue(options.catalogue);
  const Path folder = options.folder;
  const auto wants = [&](std::string_view form) {
    return options.forms.empty() || contains(options.forms, form);
  };
  AccuracyPolicy policy;
  policy.precision.profile = profile_named(options.profile);
  CHeader header;
  std::map<std::string, int64_t> counts;
  Strings not_in_profile;
  Strings not_in_header;
  Strings too_large;
  for (const GoldenEntry& entry : catalogue.entries(options.only)) {
    const std::optional<ExportedCase> exported = prepare(catalogue, entry, policy);
    if (!exported) {
      not_in_profile.push_back(entry.name);
      continue;
    }
    const auto counted_in = [&](std::string_view part) {
      ++counts[(folder / part).string()];
      return folder / part;
    };
    if (wants("layout"))
      export_test_layout(counted_in(name_of(exported->test.graph.format)), *exported);
    if (wants("npy")) export_arrays(counted_in("npy"), *exported, true);
    if (wants("raw")) export_arrays(counted_in("raw"), *exported, false);
    if (!wants("c")) continue;
    if (bytes_of(*exported) > options.header_case_bytes) {
      too_large.push_back(entry.name);
    } else if (is_conclusive(exported->bounds, policy) && header.add(*exported)) {
      counted_in("opdiff_golden.h");
    } else {
      not_in_header.push_back(entry.name);
    }
  }
  if (wants("c")) write_file(folder / "opdiff_golden.h", header.text());
  std::string text;
  for (const auto& [path, count] : counts)
    text += printable(fmt::format("{}: {}", path, counted(count, "case"))) + "\n";
  if (!not_in_header.empty())
    text += fmt::format(
        "The header leaves out {} whose fixed limits are too wide, or not of float32, int8, uint8 "
        "or int16.\n",
        counted(std::ssize(not_in_header), "case"));
  if (!too_large.empty())
    text += fmt::format("The header leaves out {} of over {} bytes; see --header-case-bytes.\n",
                        counted(std::ssize(too_large), "case"), options.header_case_bytes);
  if (!not_in_profile.empty())
    text += fmt::format("The profile {} cannot compute {}.\n", options.profile,
                        counted(std::ssize(not_in_profile), "case"));
  fmt::print("{}", options.json ? json_text({{"written", counts},
                                             {"not_in_header", not_in_header},
                                             {"too_large_for_header", too_large},
                                             {"not_in_profile", not_in_profile}})
                                : text);
  return counts.empty() ? kExitFaults : 0;
}

}  // namespace opdiff

#include "harness/judge/profiles.h"

#include <cmath>

#include "reference_ops/interpreter/evaluator.h"
#include "reference_ops/schema/registry.h"

namespace opdiff {
namespace {

constexpr double kMostSteps = 65535;
// The error, in steps, that the float arithmetic of dequantising may add.
constexpr double kDequantizeSteps = 0.05;

// The size of one quantisation step in each output: 1 for integers, the scale for floats that are
// converted from quantised integers, and 0 for other floats.
std::vector<double> step_sizes(const Graph& graph) {
  std::vector<double> sizes;
  for (const Port& port : graph.outputs) {
    double& size = sizes.emplace_back(info(port.type).is_integer() ? 1 : 0);
    for (const Node& node : graph.nodes) {
      if (size > 0 || operator_named(node.op_type).family != "quantize" ||
          node.outputs.at(0) != port.name)
        continue;
      for (const float scale : graph.declaration(node.inputs.at(0)).quantization.scales)
        size = scale;
    }
  }
  return sizes;
}

std::optional<ProfileResult> compare(const Case& test, const std::vector<Tensors>& actual,
                                     const std::vector<double>& steps, Profile profile) {
  std::optional<std::vector<Tensors>> outputs = evaluate_if_able(test.graph, test.calls, profile);
  if (!outputs) return std::nullopt;
  ProfileResult result{std::move(*outputs), 0};
  for (size_t call = 0; call < actual.size(); ++call) {
    if (actual[call].size() != steps.size()) return std::nullopt;
    for (size_t k = 0; k < steps.size(); ++k) {
      const Tensor& expected = result.expected[call][k];
      if (!Port::like("", expected).accepts(actual[call][k])) return std::nullopt;
      for (int64_t i = 0; steps[k] > 0 && i < expected.size(); ++i) {
        const double off = std::fmin(
            std::abs(expected.real_at(i) - actual[call][k].real_at(i)) / steps[k], kMostSteps);
        result.steps_off =
            std::max<int64_t>(result.steps_off, std::llround(std::ceil(off - kDequantizeSteps)));
      }
    }
  }
  return result;
}

}  // namespace

ProfileResults compare_with_profiles(const Case& test, const std::vector<Tensors>& actual,
                                     std::optional<Profile> declared) {
  ProfileResults results;
  if (!follows_profile(test.graph)) return results;
  const std::vector<double> steps = step_sizes(test.graph);
  if (steps.empty() || std::ranges::max(steps) == 0) return results;
  const auto add = [&](Profile profile) {
    if (std::optional<ProfileResult> result = compare(test, actual, steps, profile))
      results.emplace(profile, std::move(*result));
  };
  if (declared) add(*declared);
  if (results.empty()) std::ranges::for_each(kProfiles, add);
  return results;
}

}  // namespace opdiff

#include "harness/api/export_limits.h"

#include "reference_ops/interpreter/evaluator.h"

namespace opdiff::api {
namespace {

std::vector<Bounds> bounds_of_calls(const Graph& graph, const std::vector<NamedTensors>& calls,
                                    const AccuracyPolicy& policy) {
  CallBounds allowed(policy);
  std::vector<Bounds> bounds;
  for (const NamedTensors& inputs : calls) bounds.push_back(allowed.next(graph, inputs));
  return bounds;
}

std::vector<Bounds> exactly(const std::vector<Tensors>& calls) {
  std::vector<Bounds> bounds;
  for (const Tensors& outputs : calls) bounds.emplace_back(outputs.begin(), outputs.end());
  return bounds;
}

bool are_all_integers(const Tensors& tensors) {
  return std::ranges::all_of(tensors,
                             [](const Tensor& tensor) { return tensor.type_info().is_integer(); });
}

// Bounds each element by the lowest and the highest value that any profile gives. A float, such as
// a dequantised result, keeps the allowance for its own rounding.
std::vector<Bounds> span_of_profiles(const Graph& graph, const std::vector<NamedTensors>& calls,
                                     const std::vector<Tensors>& expected, AccuracyPolicy policy) {
  std::vector<Bounds> spans = exactly(expected);
  for (const Profile profile : kProfiles) {
    const std::optional<std::vector<Tensors>> values = evaluate_if_able(graph, calls, profile);
    if (!values) continue;
    policy.precision.profile = profile;
    const std::vector<Bounds> own =
        are_all_integers(expected[0]) ? exactly(*values) : bounds_of_calls(graph, calls, policy);
    for (size_t call = 0; call < calls.size(); ++call) {
      for (size_t k = 0; k < own[call].size(); ++k) {
        Intervals ranges = spans[call][k].ranges();
        std::ranges::transform(ranges, own[call][k].ranges(), ranges.begin(), hull);
        spans[call][k] = Bound(expected[call][k], std::move(ranges));
      }
    }
  }
  return spans;
}

}  // namespace

std::optional<Expectation> expectation_of(const Graph& graph,
                                          const std::vector<NamedTensors>& calls,
                                          const AccuracyPolicy& policy) {
  const std::optional<Profile> profile = policy.precision.profile;
  std::optional<std::vector<Tensors>> values =
      profile ? evaluate_if_able(graph, calls, *profile) : evaluate_calls(graph, calls);
  if (!values) return std::nullopt;
  Expectation expectation{std::move(*values), bounds_of_calls(graph, calls, policy)};
  if (profile || !follows_profile(graph) || is_conclusive(expectation.bounds, policy))
    return expectation;
  expectation.bounds = span_of_profiles(graph, calls, expectation.values, policy);
  return expectation;
}

void drop_needless_limits(Expectation& expectation, int least_bits) {
  for (size_t call = 0; call < expectation.values.size(); ++call) {
    for (size_t k = 0; k < expectation.values[call].size(); ++k) {
      const Tensor& value = expectation.values[call][k];
      Bound& bound = expectation.bounds[call][k];
      const TypeInfo& type = value.type_info();
      if (bound.exact() || type.is_float() || type.bits < least_bits) continue;
      const auto is_point = [](const Interval& range) { return range.low == range.high; };
      if (std::ranges::all_of(bound.ranges(), is_point)) bound = Bound(value);
    }
  }
}

}  // namespace opdiff::api

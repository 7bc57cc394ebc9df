#include "harness/judge/rms_error.h"

#include <cmath>

#include "harness/judge/comparison.h"
#include "reference_ops/interpreter/inference.h"
#include "reference_ops/schema/registry.h"

namespace opdiff {
namespace {

// An RMS error of this many roundoffs of the output's RMS always passes. Correct backends stay
// below 20 in one layer, and float16 weights give 3,500.
constexpr double kFreeRoundoffs = 64;
// Rounding errors do not cancel in a sum of equal terms, such as the mean of a blank image. Up to
// this many terms, kFreeRoundoffs covers that.
constexpr int64_t kLongestTestedReduction = 1024;

struct ErrorStatistics {
  double rms = 0;  // of the reference's values
  double rms_error = 0;
  double largest_error = 0;
  double rms_radius = 0;
};

// Elements without a finite bound or value are left out, since their own bounds decide them.
ErrorStatistics statistics_of(const Bound& bound, const Tensor& observed) {
  ErrorStatistics sums;
  const std::vector<double> expected = bound.nominal().reals();
  const std::vector<double> actual = observed.reals();
  for (int64_t i = 0; i < observed.size(); ++i) {
    const Interval range = bound.range(i);
    const double error = std::abs(actual[i] - expected[i]);
    if (!range.bounded() || !std::isfinite(error)) continue;
    const double radius = std::max(range.high - expected[i], expected[i] - range.low);
    sums.rms += expected[i] * expected[i];
    sums.rms_error += error * error;
    sums.rms_radius += radius * radius;
    sums.largest_error = std::max(sums.largest_error, error);
  }
  for (double* sum : {&sums.rms, &sums.rms_error, &sums.rms_radius})
    *sum = std::sqrt(*sum / static_cast<double>(std::max<int64_t>(observed.size(), 1)));
  return sums;
}

// An estimate of the number of terms in the graph's longest sum, which errs on the high side. It is
// empty if the graph's typical error cannot be told.
std::optional<int64_t> longest_sum(const Graph& graph, const NamedTensors& inputs) {
  using enum OperatorKind;
  const ValueInfos infos = infer_graph(graph, inputs);
  int64_t longest = 1;
  for (const Node& node : graph.nodes) {
    const std::optional<OperatorKind> kind = node_kind(node);
    if ((kind != kSumOfProducts && kind != kReduction) || !node.has_output(0)) continue;
    const Shape& shape = infos.at(node.inputs[0]).shape;
    const int64_t reduced =
        element_count(shape) / std::max<int64_t>(element_count(infos.at(node.outputs[0]).shape), 1);
    if (kind == kReduction && reduced > kLongestTestedReduction) return std::nullopt;
    // Weights have the terms of one sum after their first axis, and images those of one norm after
    // their second.
    const Shape& widest =
        kind == kSumOfProducts && node.has_input(1) ? infos.at(node.inputs[1]).shape : shape;
    const size_t outer = std::min<size_t>(kind == kSumOfProducts ? 1 : 2, widest.size());
    longest = std::max({longest, reduced, shape.empty() ? 1 : shape.back(),
                        widest.size() > 2 ? element_count(std::span(widest).subspan(outer)) : 1});
  }
  return longest;
}

// A recurrence is judged step by step, and a wide one is also run narrowed.
bool has_testable_sums(const Graph& graph) {
  using enum OperatorKind;
  bool has_sums = false;
  for (const Node& node : graph.nodes) {
    const std::optional<OperatorKind> kind = node_kind(node);
    if (kind == kRecurrent || kind == kControl) return false;
    has_sums = has_sums || kind == kSumOfProducts || kind == kReduction;
  }
  // A hybrid layer rounds its input to 8 bits, which is no error of summation.
  return has_sums && std::ranges::all_of(graph.declared, [](const auto& declared) {
           return declared.second.quantization.scales.empty();
         });
}

}  // namespace

void narrow_by_rms_error(Bounds& bounds, const Tensors& observed, const Graph& graph,
                         const NamedTensors& inputs, const Precision& precision,
                         const Readings& readings) {
  if (bounds.size() != observed.size() || precision.quantized || !has_testable_sums(graph)) return;
  Bounds typical;
  std::optional<int64_t> terms;
  for (size_t k = 0; k < bounds.size(); ++k) {
    const Tensor nominal = bounds[k].nominal();
    if (bounds[k].exact() || !nominal.type_info().is_wide_float() ||
        !have_one_form(nominal, observed[k]))
      continue;
    const ErrorModel model = ErrorModel::of(nominal.type(), precision);
    const double roundoff = std::max({model.storage, model.operand, model.accumulator});
    const ErrorStatistics actual = statistics_of(bounds[k], observed[k]);
    if (actual.rms_error <= kFreeRoundoffs * roundoff * actual.rms) continue;
    // An element outside its bound is the stronger evidence, and diagnosis needs that bound.
    if (!wrong_positions(bounds[k], observed[k]).empty()) continue;
    if (typical.empty()) {
      terms = longest_sum(graph, inputs);
      if (!terms) return;
      Precision with_typical_sums = precision;
      with_typical_sums.has_typical_sums = true;
      typical = bound_graph(graph, inputs, with_typical_sums, readings, observed);
    }
    const ErrorStatistics from_typical = statistics_of(typical[k], observed[k]);
    // Where terms have one sign, the error of their sum grows with the root of their number.
    const double allowed =
        from_typical.rms_radius +
        (kFreeRoundoffs * roundoff + 2 * std::sqrt(terms.value_or(1)) * model.accumulator) *
            actual.rms;
    // A nominal value may be the middle of its range. If only the wider bound lets a quantised
    // value round either way, that lies half a step from every right result.
    if (std::min(actual.rms_error, from_typical.rms_error) <= allowed) continue;
    const double radius = std::max(allowed, actual.largest_error / 4);
    Intervals ranges = bounds[k].ranges();
    for (int64_t i = 0; i < nominal.size(); ++i) {
      const double value = nominal.real_at(i);
      if (ranges[i].bounded() && std::isfinite(value))
        ranges[i] = clamp(ranges[i], value - radius, value + radius);
    }
    bounds[k] = Bound(nominal, std::move(ranges));
  }
}

}  // namespace opdiff

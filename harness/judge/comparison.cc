#include "harness/judge/comparison.h"

#include <algorithm>
#include <cmath>

#include "harness/judge/rms_error.h"
#include "reference_ops/interpreter/evaluator.h"

namespace opdiff {
namespace {

// The largest radius at which a bound can still tell right from wrong, as a share of the output's
// RMS.
double useful_share(ElementType type, const Precision& precision) {
  if (precision.fixed_point_resize) return 0.25;
  const ErrorModel model = ErrorModel::of(type, precision);
  const double roundoff = std::max({model.storage, model.accumulator, model.activation / 4});
  if (roundoff >= info(ElementType::kBfloat16).format.unit_roundoff()) return 0.5;
  return roundoff >= info(ElementType::kFloat16).format.unit_roundoff() ? 0.25 : 0.01;
}

// A mask holds infinities, and operators that pass one on give it as both ends of the range.
bool is_one_infinity(Interval range) { return range.low == range.high && std::isinf(range.low); }

int64_t count_too_wide(const Bound& bound, const Precision& precision) {
  if (bound.exact()) return 0;
  const Intervals ranges = bound.ranges();
  double squares = 0;
  for (const Interval& range : ranges) {
    if (range.bounded()) squares += range.middle() * range.middle();
  }
  // An output of zeros has no scale of its own, so a small one is assumed.
  const double rms = squares == 0 ? 0.01 : std::sqrt(squares / static_cast<double>(ranges.size()));
  // A bound of two steps on an integer is always tight enough.
  const double widest = std::max(useful_share(bound.nominal().type(), precision) * rms,
                                 bound.nominal().type_info().is_float() ? 0 : 2.01);
  return std::ranges::count_if(ranges, [&](const Interval& range) {
    return range.bounded() ? range.radius() > widest : !is_one_infinity(range);
  });
}

}  // namespace

Bound within_tolerance(const Tensor& expected, const Tolerance& tolerance) {
  if (expected.type_info().kind == TypeKind::kComplex) return Bound(expected);
  Intervals ranges = Bound(expected).ranges();
  for (Interval& range : ranges) {
    range = widen(range, tolerance.absolute + tolerance.relative * range.magnitude());
  }
  return {expected, std::move(ranges)};
}

Bounds CallBounds::next(const Graph& graph, const NamedTensors& inputs, const Tensors& observed) {
  if (!policy_.tolerance) {
    Bounds bounds = bound_graph(graph, inputs, policy_.precision, readings_, observed, &variables_);
    if (policy_.tests_rms_error)
      narrow_by_rms_error(bounds, observed, graph, inputs, policy_.precision, readings_);
    return bounds;
  }
  check_graph(graph);
  values_ = evaluate_all(graph, inputs, {readings_, false, policy_.precision.profile},
                         values_.empty() ? nullptr : &values_);
  Bounds bounds;
  for (const Port& port : graph.outputs)
    bounds.push_back(within_tolerance(values_.at(port.name), *policy_.tolerance));
  return bounds;
}

bool have_one_form(const Tensor& a, const Tensor& b) {
  return a.type() == b.type() && a.shape() == b.shape();
}

bool admits(const Bound& bound, const Tensor& actual, int64_t position) {
  if (bound.exact())
    return bound.nominal().element_bytes(position) == actual.element_bytes(position);
  const Interval range = bound.range(position);
  const double value = actual.real_at(position);
  return is_one_infinity(range) ? value == range.low : range.contains(value);
}

Ints wrong_positions(const Bound& bound, const Tensor& actual) {
  Ints positions;
  if (bound.exact() && bound.nominal() == actual) return positions;
  for (int64_t i = 0; i < actual.size(); ++i) {
    if (!admits(bound, actual, i)) positions.push_back(i);
  }
  return positions;
}

bool admits(const Bounds& bounds, const Tensors& actual) {
  return std::ranges::equal(bounds, actual, [](const Bound& bound, const Tensor& tensor) {
    return have_one_form(bound.nominal(), tensor) && wrong_positions(bound, tensor).empty();
  });
}

bool is_conclusive(const std::vector<Bounds>& calls, const AccuracyPolicy& policy) {
  if (policy.tolerance) return true;
  // Each output is decided alone. Otherwise a large exact one would hide a small one with no bound.
  return std::ranges::all_of(calls, [&](const Bounds& outputs) {
    return std::ranges::all_of(outputs, [&](const Bound& bound) {
      return 2 * count_too_wide(bound, policy.precision) <= bound.nominal().size();
    });
  });
}

}  // namespace opdiff

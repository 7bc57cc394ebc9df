#include "reference_ops/core/gather.h"
#include "reference_ops/glue/glue.h"
#include "reference_ops/numerics/rational.h"

namespace opdiff {
namespace {

// Floats of up to 8 bits saturate unless the node says otherwise.
double narrow(const Node& node, const TypeInfo& to, double value) {
  if (to.is_float() && !to.is_wide_float() && node.get<int64_t>("saturate", 1) != 0) {
    value = std::clamp(value, -to.format.largest, to.format.largest);
  }
  return to.round(value);
}

double cast_real(const Node& node, const TypeInfo& to, double value) {
  return narrow(node, to, to.is_integer() ? std::trunc(value) : value);
}

Tensors cast(const Invocation& call) {
  const Tensor& x = call.input(0, "input");
  const TypeInfo& to = info(type_numbered(call.node.required<int64_t>("to")));
  OPDIFF_REQUIRE(to.type != ElementType::kFloat8E8m0, "a cast to float8e8m0 is not supported");
  if (to.type == x.type()) return {x};
  Tensor y(to.type, x.shape());
  for (int64_t i = 0; i < y.size(); ++i) {
    if (x.type_info().is_integer() && to.is_integer()) {
      y.set_bits(i, x.int_at(i));
    } else if (x.type_info().is_integer() && to.is_wide_float()) {
      set_rational(y, i, rational_at(x, i));  // a double would round 64 bits once too often
    } else {
      y.set_real(i, cast_real(call.node, to, x.real_at(i)));
    }
  }
  return {y};
}

// ONNX leaves a float outside an integer type undefined. An integer wraps round, so its range has
// no ends either.
bool leaves_range(const TypeInfo& to, Interval range) {
  return to.is_integer() && !(std::trunc(range.low) >= static_cast<double>(to.lowest()) &&
                              std::trunc(range.high) < static_cast<double>(to.highest()) + 1);
}

Bounds bound_cast(const BoundInvocation& bounding) {
  const Tensor nominal = cast(bounding.call)[0];
  const Bound& x = *bounding.inputs[0];
  const TypeInfo& to = nominal.type_info();
  // For integers of under 8 bits, ONNX's documents give both truncation and rounding.
  const bool may_round = x.nominal().type_info().is_float() && to.is_integer() && to.bits < 8;
  const auto is_undefined = [&](Interval range) { return leaves_range(to, range); };
  if (x.exact() && !to.is_float() && !may_round &&
      (!x.nominal().type_info().is_float() || std::ranges::none_of(x.ranges(), is_undefined)))
    return {Bound(nominal)};
  const ErrorModel model = ErrorModel::of(to.type, bounding.precision);
  Intervals ranges = x.ranges();
  for (Interval& range : ranges) {
    if (may_round) range = hull(range, map_ends(range, [](double v) { return std::nearbyint(v); }));
    if (is_undefined(range)) range = Interval::unbounded();
    const Interval ends =
        map_ends(range, [&](double v) { return cast_real(bounding.call.node, to, v); });
    if (to.is_wide_float()) {
      range = model.load(hull(range, ends));  // optimisers drop a cast to a narrower float and back
    } else if (to.kind == TypeKind::kBool && range.contains(0) && !range.is_zero()) {
      range = {0, 1};
    } else {
      range = ends;
    }
  }
  return {Bound(nominal, std::move(ranges))};
}

// A scale or zero point, repeated to the shape of x: per tensor, per axis or per block.
std::vector<double> spread(const Invocation& call, const Tensor& parameter, std::string_view name) {
  const Tensor& x = *call.inputs[0];
  if (parameter.size() == 1) return broadcast_to(parameter.reshaped({}), x.shape()).reals();
  const int64_t axis = resolve_axis(call.node.get<int64_t>("axis", 1), x.rank(), "axis");
  const int64_t length = x.shape()[axis];
  const auto block = call.node.get<int64_t>("block_size", 0);
  Shape expected = block > 0 ? x.shape() : Shape{length};
  if (block > 0) expected[axis] = length == 0 ? 0 : (length - 1) / block + 1;
  OPDIFF_REQUIRE(parameter.shape() == expected, "{} must be a scalar or have shape {}, but has {}",
                 name, to_text(expected), to_text(parameter.shape()));
  if (block > 0) {
    Ints picks = iota(length);
    for (int64_t& pick : picks) pick /= block;
    return gather_along(parameter, axis, picks).reals();
  }
  expected.resize(x.rank() - axis, 1);
  return broadcast_to(parameter.reshaped(expected), x.shape()).reals();
}

struct QuantizeOperands {
  explicit QuantizeOperands(const Invocation& call)
      : x(call.input(0, "x")),
        scale_type(call.input(1, "scale").type_info()),
        scales(spread(call, *call.inputs[1], "scale")),
        zero_points(call.optional_input(2) ? spread(call, *call.inputs[2], "zero_point")
                                           : std::vector<double>(x.size())) {
    OPDIFF_REQUIRE(scale_type.is_wide_float(), "scale must be a float, but is {}", scale_type.name);
  }

  const Tensor& x;
  const TypeInfo& scale_type;
  std::vector<double> scales;
  std::vector<double> zero_points;
};

const TypeInfo& output_type(const Invocation& call, ElementType otherwise) {
  const auto declared = call.node.get<int64_t>("output_dtype", 0);
  return info(declared == 0 ? otherwise : type_numbered(declared));
}

double quantize_ratio(const Node& node, const TypeInfo& to, double ratio, double zero_point) {
  return narrow(node, to, (to.is_float() ? ratio : std::nearbyint(ratio)) + zero_point);
}

Tensors quantize(const Invocation& call) {
  const QuantizeOperands q(call);
  const Tensor* zero_point = call.optional_input(2);
  const TypeInfo& to =
      zero_point ? zero_point->type_info() : output_type(call, ElementType::kUint8);
  const auto precision = call.node.get<int64_t>("precision", 0);
  const TypeInfo& division = precision == 0 ? q.scale_type : info(type_numbered(precision));
  Tensor y(to.type, q.x.shape());
  for (int64_t i = 0; i < y.size(); ++i) {
    // The specification divides in the scale's type.
    const double ratio = division.round(q.x.real_at(i) / q.scales[i]);
    y.set_real(i, quantize_ratio(call.node, to, ratio, q.zero_points[i]));
  }
  return {y};
}

Bounds bound_quantize(const BoundInvocation& bounding) {
  const Tensor nominal = quantize(bounding.call)[0];
  const QuantizeOperands q(bounding.call);
  const ErrorModel model = ErrorModel::of(q.scale_type.type, bounding.precision);
  Intervals ranges = bounding.inputs[0]->loaded(model);
  for (size_t i = 0; i < ranges.size(); ++i) {
    // Covers multiplying by the reciprocal, and adding the zero point before rounding.
    const Interval ratio = widen(model.store(ranges[i] / Interval::point(q.scales[i]), 4),
                                 4 * model.accumulator * (std::abs(q.zero_points[i]) + 1));
    ranges[i] = map_ends(ratio, [&](double v) {
      return quantize_ratio(bounding.call.node, nominal.type_info(), v, q.zero_points[i]);
    });
  }
  return {Bound(nominal, std::move(ranges))};
}

Tensors dequantize(const Invocation& call) {
  const QuantizeOperands q(call);
  if (call.optional_input(2)) require_same_type(q.x, "x", *call.inputs[2], "zero_point");
  Tensor y(output_type(call, q.scale_type.type).type, q.x.shape());
  for (int64_t i = 0; i < y.size(); ++i) {
    const double steps = q.x.real_at(i) - q.zero_points[i];
    // Up to 2^29 steps, the product is exact in double.
    if (std::abs(steps) < 0x1p29 || !std::isfinite(steps * q.scales[i])) {
      y.set_real(i, steps * q.scales[i]);
    } else {
      set_rational(y, i, Rational(steps) * q.scales[i]);
    }
  }
  return {y};
}

Bounds bound_dequantize(const BoundInvocation& bounding) {
  const Tensor nominal = dequantize(bounding.call)[0];
  const QuantizeOperands q(bounding.call);
  const ErrorModel model = ErrorModel::of(nominal.type(), bounding.precision);
  Intervals ranges = bounding.inputs[0]->ranges();
  for (size_t i = 0; i < ranges.size(); ++i) {
    // Covers the form x·scale − zero_point·scale too.
    const double terms =
        (ranges[i].magnitude() + std::abs(q.zero_points[i])) * std::abs(q.scales[i]);
    const Interval real =
        (ranges[i] - Interval::point(q.zero_points[i])) * Interval::point(q.scales[i]);
    ranges[i] = model.store(widen(real, 2 * model.storage * terms));
  }
  return {Bound(nominal, std::move(ranges))};
}

}  // namespace

Operators conversion_operators() {
  return {
      {"Cast", 6, 1, 1, {{"to"}, {"saturate", 19}, {"round_mode", 24}}, cast, bound_cast},
      {"QuantizeLinear",
       10,
       3,
       1,
       {{"axis", 13},
        {"saturate", 19},
        {"block_size", 21},
        {"output_dtype", 21},
        {"precision", 23}},
       quantize,
       bound_quantize},
      {"DequantizeLinear",
       10,
       3,
       1,
       {{"axis", 13}, {"block_size", 21}, {"output_dtype", 23}},
       dequantize,
       bound_dequantize},
  };
}

}  // namespace opdiff

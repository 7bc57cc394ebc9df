#include "reference_ops/ops/quantize/quantize.h"

#include "reference_ops/core/gather.h"
#include "reference_ops/numerics/rational.h"

namespace opdiff {
namespace {

constexpr std::string_view kQuantizeLinear = "QuantizeLinear";
constexpr std::string_view kDequantizeLinear = "DequantizeLinear";

// A scale or zero point, repeated to the shape of x: per tensor, per axis or per block.
Tensor spread(const Invocation& call, const Tensor& parameter, std::string_view name) {
  const Tensor& x = *call.inputs[0];
  if (parameter.size() == 1) return broadcast_to(parameter.reshaped({}), x.shape());
  const int64_t axis = resolve_axis(attribute_of<int64_t>(call.node, "axis"), x.rank(), "axis");
  const int64_t length = x.shape()[axis];
  const auto block = attribute_of<int64_t>(call.node, "block_size");
  Shape expected = block > 0 ? x.shape() : Shape{length};
  if (block > 0) expected[axis] = length == 0 ? 0 : (length - 1) / block + 1;
  OPDIFF_REQUIRE(parameter.shape() == expected, "{} must be a scalar or have shape {}, but has {}",
                 name, to_text(expected), to_text(parameter.shape()));
  if (block > 0) {
    Ints picks = iota(length);
    for (int64_t& pick : picks) pick /= block;
    return gather_along(parameter, axis, picks);
  }
  expected.resize(x.rank() - axis, 1);
  return broadcast_to(parameter.reshaped(expected), x.shape());
}

// The checked inputs of either operator.
struct QuantizeOperands {
  explicit QuantizeOperands(const Invocation& call)
      : x(call.input(0)), scales(spread(call, call.input(1), "scale")) {
    if (call.optional_input(2)) zero_points = spread(call, *call.inputs[2], "zero_point");
    require_float(scales, "scale");
  }

  [[nodiscard]] double scale(int64_t i) const { return scales.real_at(i); }
  [[nodiscard]] double zero_point(int64_t i) const {
    return zero_points ? zero_points->real_at(i) : 0;
  }

  const Tensor& x;
  Tensor scales;
  std::optional<Tensor> zero_points;
};

const TypeInfo& output_type(const Invocation& call, ElementType otherwise) {
  const auto declared = attribute_of<int64_t>(call.node, "output_dtype");
  return info(declared == 0 ? otherwise : type_numbered(declared));
}

const TypeInfo& quantized_type(const Invocation& call, const QuantizeOperands& q) {
  return q.zero_points ? q.zero_points->type_info() : output_type(call, ElementType::kUint8);
}

const TypeInfo& dequantized_type(const Invocation& call, const QuantizeOperands& q) {
  if (q.zero_points) require_same_type(q.x, "x", *q.zero_points, "zero_point");
  return output_type(call, q.scales.type());
}

template <auto kResultType>
Tensors infer_conversion(const Invocation& call) {
  const QuantizeOperands q(call);
  return {Tensor::placeholder(kResultType(call, q).type, q.x.shape())};
}

double quantize_ratio(const TypeInfo& to, double ratio, double zero_point, bool saturates) {
  return round_to_type(to, (to.is_float() ? ratio : std::nearbyint(ratio)) + zero_point, saturates);
}

Tensors quantize(const Invocation& call) {
  const QuantizeOperands q(call);
  const TypeInfo& to = quantized_type(call, q);
  const auto precision = attribute_of<int64_t>(call.node, "precision");
  const TypeInfo& division = precision == 0 ? q.scales.type_info() : info(type_numbered(precision));
  const bool saturates = flag_of(call.node, "saturate");
  Tensor y(to.type, q.x.shape());
  for (int64_t i = 0; i < y.size(); ++i) {
    // The specification divides in the scale's type.
    const double ratio = division.round(q.x.real_at(i) / q.scale(i));
    y.set_real(i, quantize_ratio(to, ratio, q.zero_point(i), saturates));
  }
  return {y};
}

Bounds bound_quantize(const BoundInvocation& bounding) {
  const Tensor nominal = quantize(bounding.call)[0];
  const QuantizeOperands q(bounding.call);
  const ErrorModel model = ErrorModel::of(q.scales.type(), bounding.precision);
  const bool saturates = flag_of(bounding.call.node, "saturate");
  Intervals ranges = bounding.inputs[0]->loaded(model);
  for (int64_t i = 0; i < std::ssize(ranges); ++i) {
    // Covers multiplying by the reciprocal, and adding the zero point before rounding.
    const Interval ratio = widen(model.store(ranges[i] / Interval::point(q.scale(i)), 4),
                                 4 * model.accumulator * (std::abs(q.zero_point(i)) + 1));
    ranges[i] = map_ends(ratio, [&](double v) {
      return quantize_ratio(nominal.type_info(), v, q.zero_point(i), saturates);
    });
  }
  return {Bound(nominal, std::move(ranges))};
}

Tensors dequantize(const Invocation& call) {
  const QuantizeOperands q(call);
  Tensor y(dequantized_type(call, q).type, q.x.shape());
  for (int64_t i = 0; i < y.size(); ++i) {
    const double steps = q.x.real_at(i) - q.zero_point(i);
    // Up to 2^29 steps, the product is exact in double.
    if (std::abs(steps) < 0x1p29 || !std::isfinite(steps * q.scale(i))) {
      y.set_real(i, steps * q.scale(i));
    } else {
      set_rational(y, i, Rational(steps) * q.scale(i));
    }
  }
  return {y};
}

Bounds bound_dequantize(const BoundInvocation& bounding) {
  const Tensor nominal = dequantize(bounding.call)[0];
  const QuantizeOperands q(bounding.call);
  const ErrorModel model = ErrorModel::of(nominal.type(), bounding.precision);
  Intervals ranges = bounding.inputs[0]->ranges();
  for (int64_t i = 0; i < std::ssize(ranges); ++i) {
    // Covers the form x·scale − zero_point·scale too.
    const double terms = (ranges[i].magnitude() + std::abs(q.zero_point(i))) * std::abs(q.scale(i));
    const Interval real =
        (ranges[i] - Interval::point(q.zero_point(i))) * Interval::point(q.scale(i));
    ranges[i] = model.store(widen(real, 2 * model.storage * terms));
  }
  return {Bound(nominal, std::move(ranges))};
}

}  // namespace

bool is_quantize_node(const Node& node) { return node.op_type == kQuantizeLinear; }
bool is_dequantize_node(const Node& node) { return node.op_type == kDequantizeLinear; }

double round_to_type(const TypeInfo& to, double value, bool saturates) {
  if (to.is_float() && !to.is_wide_float() && saturates)
    value = std::clamp(value, -to.format.largest, to.format.largest);
  return to.round(value);
}

Operators quantize_operators() {
  using enum OperandRole;
  const std::vector<InputRule> inputs{
      {"x", kData}, {"scale", kScale}, {"zero_point", kZeroPoint, Arity::kOptional}};
  const AttributeRule axis{.name = "axis", .since = 13, .default_value = 1};
  const AttributeRule block_size{.name = "block_size", .since = 21, .default_value = 0};
  return {
      {.op_type = kQuantizeLinear,
       .since = 10,
       .family = "quantize",
       .kind = OperatorKind::kConvert,
       .inputs = inputs,
       .attributes = {axis,
                      {.name = "saturate", .since = 19, .default_value = 1},
                      block_size,
                      {.name = "output_dtype", .since = 21, .default_value = 0},
                      {.name = "precision", .since = 23, .default_value = 0}},
       .infer = infer_conversion<quantized_type>,
       .evaluate = quantize,
       .bound = bound_quantize},
      {.op_type = kDequantizeLinear,
       .since = 10,
       .family = "quantize",
       .kind = OperatorKind::kConvert,
       .inputs = inputs,
       .attributes = {axis, block_size, {.name = "output_dtype", .since = 23, .default_value = 0}},
       .infer = infer_conversion<dequantized_type>,
       .evaluate = dequantize,
       .bound = bound_dequantize},
  };
}

}  // namespace opdiff

#include "reference_ops/ops/quantize/quantize.h"

#include "reference_ops/numerics/rational.h"
#include "reference_ops/ops/elementwise/elements.h"

namespace opdiff {
namespace {

constexpr std::string_view kQuantizeLinear = "QuantizeLinear";
constexpr std::string_view kDequantizeLinear = "DequantizeLinear";

// How a scale or zero point goes with the elements of x, seen as [outer, length, inner]: one for
// the tensor, for each index of the axis, or for each block along it.
class ParameterLayout {
 public:
  ParameterLayout(const Invocation& call, const Tensor& parameter, std::string_view name) {
    if (parameter.size() == 1) return;
    const Tensor& x = *call.inputs[0];
    const int64_t axis = resolve_axis(attribute_of<int64_t>(call.node, "axis"), x.rank(), "axis");
    const AroundAxis around(x.shape(), axis);
    length_ = around.length;
    inner_ = around.inner;
    block_ = attribute_of<int64_t>(call.node, "block_size");
    blocks_ = block_ > 0 && length_ > 0 ? (length_ - 1) / block_ + 1 : 0;
    Shape expected = block_ > 0 ? x.shape() : Shape{length_};
    if (block_ > 0) expected[axis] = blocks_;
    OPDIFF_REQUIRE(parameter.shape() == expected,
                   "{} must be a scalar or have shape {}, but has {}", name, to_text(expected),
                   to_text(parameter.shape()));
  }

  [[nodiscard]] int64_t position(int64_t element) const {
    const int64_t row = element / inner_;
    if (block_ <= 0) return row % length_;
    return (row / length_ * blocks_ + row % length_ / block_) * inner_ + element % inner_;
  }
  // The number of consecutive elements that share a position.
  [[nodiscard]] int64_t run() const { return block_ > 0 ? 1 : inner_; }

 private:
  int64_t length_ = 1;
  int64_t inner_ = kMaxElements;
  int64_t block_ = 0;
  int64_t blocks_ = 0;
};

// The checked inputs of either operator.
struct QuantizeOperands {
  explicit QuantizeOperands(const Invocation& call)
      : x(call.input(0)),
        scales(call.input(1)),
        zero_points(call.optional_input(2)),
        scale_layout(call, scales, "scale"),
        zero_point_layout(call, zero_points ? *zero_points : scales, "zero_point") {
    // Only QuantizeLinear may divide by an integer.
    const bool is_whole = scales.type() == ElementType::kInt32 && is_quantize_node(call.node);
    if (!is_whole && scales.type() != ElementType::kFloat8E8m0) require_float(scales, "scale");
  }

  // Calls `visit(first, end, position of the scale, position of the zero point)` for each run of
  // elements that share both.
  template <class Visit>
  void for_each_run(Visit visit) const {
    const int64_t run = std::min({scale_layout.run(), zero_point_layout.run(), x.size()});
    for (int64_t i = 0; i < x.size(); i += run)
      visit(i, i + run, scale_layout.position(i), zero_point_layout.position(i));
  }
  [[nodiscard]] double zero_point(int64_t position) const {
    return zero_points ? zero_points->real_at(position) : 0;
  }

  const Tensor& x;
  const Tensor& scales;
  const Tensor* zero_points;
  ParameterLayout scale_layout;
  ParameterLayout zero_point_layout;
};

Interval zero_point_range(const BoundInvocation& bounding, int64_t position) {
  return bounding.call.optional_input(2) ? bounding.inputs[2]->range(position) : Interval{};
}

const TypeInfo& output_type(const Invocation& call, ElementType otherwise) {
  const auto declared = attribute_of<int64_t>(call.node, "output_dtype");
  return info(declared == 0 ? otherwise : type_numbered(declared));
}

const TypeInfo& quantized_type(const Invocation& call, const QuantizeOperands& q) {
  return q.zero_points ? q.zero_points->type_info() : output_type(call, ElementType::kUint8);
}

const TypeInfo& dequantized_type(const Invocation& call, const QuantizeOperands& q) {
  if (q.zero_points) require_same_type(q.x, "x", *q.zero_points, "zero_point");
  const TypeInfo& type = output_type(call, q.scales.type());
  OPDIFF_REQUIRE(type.is_wide_float(), "output_dtype must be a float, but is {}", type.name);
  return type;
}

template <auto kResultType>
Tensors infer_conversion(const Invocation& call) {
  const QuantizeOperands q(call);
  return {Tensor::placeholder(kResultType(call, q).type, q.x.shape())};
}

// The specification divides in the scale's type. If no arithmetic is done in that, it is x's.
const TypeInfo& division_type(const Invocation& call, const QuantizeOperands& q) {
  const auto precision = attribute_of<int64_t>(call.node, "precision");
  if (precision != 0) return info(type_numbered(precision));
  if (q.scales.type_info().is_wide_float()) return q.scales.type_info();
  return q.x.type_info().is_wide_float() ? q.x.type_info() : info(ElementType::kFloat64);
}

// Takes x / scale to the value that is stored.
class RatioRounding {
 public:
  RatioRounding(const TypeInfo& to, const Node& node)
      : to_(to),
        saturates_(flag_of(node, "saturate")),
        is_short_(to.is_integer() && to.bits <= 32) {
    if (is_short_) limits_ = {static_cast<double>(to.lowest()), static_cast<double>(to.highest())};
  }

  double operator()(double ratio, double zero_point) const {
    if (!is_short_ || !(std::abs(ratio) < 0x1p50))
      return round_to_type(to_, (to_.is_float() ? ratio : std::nearbyint(ratio)) + zero_point,
                           saturates_);
    // Doubles of this size are whole, so adding it rounds ties to even without a call to libm.
    constexpr double kWhole = 0x1.8p52;
    return std::clamp(ratio + kWhole - kWhole + zero_point, limits_.low, limits_.high);
  }

 private:
  const TypeInfo& to_;
  bool saturates_;
  bool is_short_;
  Interval limits_;
};

Tensors dequantize(const Invocation& call) {
  const QuantizeOperands q(call);
  const ElementType type = dequantized_type(call, q).type;
  const elementwise::RealReader x(q.x);
  elementwise::RealWriter y(type, q.x.shape());
  q.for_each_run([&](int64_t first, int64_t end, int64_t scale_at, int64_t zero_point_at) {
    const double scale = q.scales.real_at(scale_at);
    const double zero_point = q.zero_point(zero_point_at);
    for (int64_t i = first; i < end; ++i) {
      const double steps = x[i] - zero_point;
      // Up to 2^29 steps, the product is exact in double.
      if (std::abs(steps) < 0x1p29 || !std::isfinite(steps * scale)) {
        y.set(i, steps * scale);
      } else {
        Tensor rounded(type, {});
        set_rational(rounded, 0, Rational(steps) * scale);
        y.set(i, rounded.real_at(0));
      }
    }
  });
  return {y.take()};
}

Bounds bound_dequantize(const BoundInvocation& bounding) {
  Tensor nominal = dequantize(bounding.call)[0];
  const QuantizeOperands q(bounding.call);
  const ErrorModel model = ErrorModel::of(nominal.type(), bounding.precision);
  const Bound& x = *bounding.inputs[0];
  const elementwise::RealReader values(q.x);
  const bool are_points = x.exact() && q.x.type_info().bits <= 32;
  Intervals ranges;
  ranges.reserve(nominal.size());
  q.for_each_run([&](int64_t first, int64_t end, int64_t scale_at, int64_t zero_point_at) {
    const Interval scale = bounding.inputs[1]->range(scale_at);
    const Interval zero_point = zero_point_range(bounding, zero_point_at);
    for (int64_t i = first; i < end; ++i) {
      const Interval range = are_points ? Interval::point(values[i]) : x.range(i);
      // Covers the form x·scale − zero_point·scale too.
      const double terms = (range.magnitude() + zero_point.magnitude()) * scale.magnitude();
      const Interval steps{range.low - zero_point.high, range.high - zero_point.low};
      const Interval real = elementwise::product_ends(steps, scale);
      ranges.push_back(terms == 0 ? Interval{}
                                  : elementwise::stored(real, 2 * model.storage * terms, model));
    }
  });
  return elementwise::only({std::move(nominal), std::move(ranges)});
}

}  // namespace

bool is_quantize_node(const Node& node) { return node.op_type == kQuantizeLinear; }
bool is_dequantize_node(const Node& node) { return node.op_type == kDequantizeLinear; }

Tensors quantize_linear(const Invocation& call) {
  const QuantizeOperands q(call);
  const TypeInfo& to = quantized_type(call, q);
  const TypeInfo& division = division_type(call, q);
  const RatioRounding stored(to, call.node);
  const elementwise::RealReader x(q.x);
  elementwise::RealWriter y(to.type, q.x.shape());
  const bool in_float32 = division.type == ElementType::kFloat32;
  q.for_each_run([&](int64_t first, int64_t end, int64_t scale_at, int64_t zero_point_at) {
    const double scale = q.scales.real_at(scale_at);
    const double zero_point = q.zero_point(zero_point_at);
    for (int64_t i = first; i < end; ++i) {
      const double ratio = x[i] / scale;
      y.set_held(
          i, stored(in_float32 ? static_cast<float>(ratio) : division.round(ratio), zero_point));
    }
  });
  return {y.take()};
}

Bounds bound_quantize_linear(const BoundInvocation& bounding) {
  Tensor nominal = quantize_linear(bounding.call)[0];
  const QuantizeOperands q(bounding.call);
  const ErrorModel model = ErrorModel::of(division_type(bounding.call, q).type, bounding.precision);
  const RatioRounding stored(nominal.type_info(), bounding.call.node);
  const elementwise::RangeReader x(*bounding.inputs[0], model);
  Intervals ranges;
  ranges.reserve(nominal.size());
  q.for_each_run([&](int64_t first, int64_t end, int64_t scale_at, int64_t zero_point_at) {
    const Interval inverse = Interval::point(1) / bounding.inputs[1]->range(scale_at);
    const Interval zero_point = zero_point_range(bounding, zero_point_at);
    // These cover multiplying by the reciprocal, and adding the zero point before rounding.
    const double added = 4 * model.accumulator * (zero_point.magnitude() + 1);
    // Dividing by a power of two rounds nothing, so a tie is then a tie in every form.
    const Interval scale = bounding.inputs[1]->range(scale_at);
    int exponent = 0;
    const bool divides_exactly = scale.low == scale.high && zero_point.low == zero_point.high &&
                                 std::frexp(scale.low, &exponent) == 0.5 &&
                                 nominal.type_info().is_integer();
    for (int64_t i = first; i < end; ++i) {
      const Interval value = x[i];
      if (const double tie = value.low / scale.low, shifted = tie + zero_point.low;
          divides_exactly && value.low == value.high && std::abs(tie - std::trunc(tie)) == 0.5 &&
          4 * model.storage * (std::abs(tie) + zero_point.magnitude()) < 1) {
        const auto [low, high] = std::minmax({stored(tie, zero_point.low), stored(shifted, 0)});
        ranges.push_back({low, high});
        continue;
      }
      const Interval ratio =
          value.bounded() && inverse.bounded()
              ? elementwise::stored(elementwise::product_ends(value, inverse), added, model, 4)
              : Interval::unbounded();
      ranges.push_back(ratio.bounded() ? Interval{stored(ratio.low, zero_point.low),
                                                  stored(ratio.high, zero_point.high)}
                                       : Interval::unbounded());
    }
  });
  return elementwise::only({std::move(nominal), std::move(ranges)});
}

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
       .evaluate = quantize_linear,
       .bound = bound_quantize_linear},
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

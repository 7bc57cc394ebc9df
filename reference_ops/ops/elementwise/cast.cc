#include "reference_ops/core/text.h"
#include "reference_ops/numerics/rational.h"
#include "reference_ops/ops/elementwise/elements.h"
#include "reference_ops/ops/quantize/affine.h"
#include "reference_ops/ops/quantize/quantize.h"
#include "reference_ops/schema/lowering.h"

namespace opdiff {
namespace {

// What Cast or CastLike does to one value.
class Conversion {
 public:
  Conversion(const Invocation& call, ElementType type)
      : to(info(type)),
        saturates_(flag_of(call.node, "saturate")),
        round_mode_(choice(call.node, "round_mode")),
        // Before opset 24, the tables say that the types without -0 do not saturate an infinity.
        loses_infinity_(call.opset < 24 &&
                        to.format.specials == FloatFormat::Specials::kNanIsMinusZero) {}

  double operator()(double value) const {
    if (to.type == ElementType::kFloat32) return static_cast<float>(value);
    if (to.type == ElementType::kFloat8E8m0) return to_power_of_two(value);
    if (to.is_integer() && to.bits < 8 && std::isfinite(value)) return wrapped(std::trunc(value));
    if (loses_infinity_ && std::isinf(value)) return kNan;
    return round_to_type(to, to.is_integer() ? std::trunc(value) : value, saturates_);
  }

  // ONNX leaves a float outside an integer type undefined, and a negative one in a type without a
  // sign. An integer wraps round, so its range has no ends either.
  [[nodiscard]] bool is_undefined(Interval range) const {
    if (to.type == ElementType::kFloat8E8m0) return std::signbit(range.low);
    return to.is_integer() && !(std::trunc(range.low) >= static_cast<double>(to.lowest()) &&
                                std::trunc(range.high) < static_cast<double>(to.highest()) + 1);
  }

  const TypeInfo& to;

 private:
  // ONNX's own tests keep the low bits of a value that is outside an integer of under 8 bits.
  [[nodiscard]] double wrapped(double whole) const {
    const double count = std::ldexp(1.0, to.bits);
    const double low_bits = std::fmod(std::fmod(whole, count) + count, count);
    return low_bits > static_cast<double>(to.highest()) ? low_bits - count : low_bits;
  }

  [[nodiscard]] double to_power_of_two(double value) const {
    if (std::isnan(value)) return value;
    const double size = std::clamp(std::abs(value), 1 / to.format.largest, to.format.largest);
    if (size != std::abs(value) && !saturates_) return kNan;
    const double below = std::ldexp(1.0, std::ilogb(size));
    const std::array rounds_up{size > below, false, size >= 1.5 * below};
    return rounds_up.at(round_mode_) ? 2 * below : below;
  }

  bool saturates_;
  int round_mode_;
  bool loses_infinity_;
};

using TargetType = ElementType (*)(const Invocation&);

// Before opset 6, the attribute is the name that the type has in ONNX files.
ElementType type_of_attribute(const Invocation& call) {
  if (call.opset >= 6) return type_numbered(call.node.required<int64_t>("to"));
  const std::string name = lower_case(call.node.required<std::string>("to"));
  const auto type = type_named(name == "float" ? "float32" : name == "double" ? "float64" : name);
  if (!type) fail("to must name a numeric type, but is '{}'", name);
  return *type;
}

ElementType type_of_second_input(const Invocation& call) { return call.input(1).type(); }

Tensor cast(const Tensor& x, const Conversion& convert) {
  const TypeInfo& to = convert.to;
  if (to.type == x.type()) return x;
  if (x.type_info().is_integer() && to.is_integer()) {
    Tensor y = Tensor::unwritten(to.type, x.shape());
    for (int64_t i = 0; i < y.size(); ++i) y.set_bits(i, x.int_at(i));
    return y;
  }
  const elementwise::RealReader values(x);
  elementwise::RealWriter y(to.type, x.shape());
  const bool may_be_long = x.type_info().is_integer() && to.is_wide_float();
  for (int64_t i = 0; i < x.size(); ++i) {
    const double value = values[i];
    if (may_be_long && std::abs(value) >= 0x1p53) {
      Tensor rounded(to.type, {});
      set_rational(rounded, 0, rational_at(x, i));  // a double would round 64 bits once too often
      y.set(i, rounded.real_at(0));
    } else {
      y.set_held(i, convert(value));
    }
  }
  return y.take();
}

Bound bound_cast(const Bound& x, const Conversion& convert, const Precision& precision) {
  Tensor nominal = cast(x.nominal(), convert);
  const TypeInfo& to = convert.to;
  const bool from_float = x.nominal().type_info().is_float();
  // For integers of under 8 bits, ONNX's documents give both truncation and rounding.
  const bool may_round = from_float && to.is_integer() && to.bits < 8;
  const auto is_undefined = [&](Interval range) { return convert.is_undefined(range); };
  if (x.exact() && !to.is_float() && !may_round &&
      (!from_float || std::ranges::none_of(x.ranges(), is_undefined)))
    return Bound(nominal);
  const ErrorModel model = ErrorModel::of(to.type, precision);
  const elementwise::RangeReader operands(x, {});
  const bool is_wide = to.is_wide_float();
  const TypeInfo& from = x.nominal().type_info();
  const bool keeps_values = is_wide && (from.type == to.type || (from.bits <= 16 && to.bits >= 32));
  Intervals ranges;
  ranges.reserve(nominal.size());
  for (int64_t i = 0; i < nominal.size(); ++i) {
    Interval range = operands[i];
    if (keeps_values && elementwise::is_held_as_it_is(range, model)) {
      ranges.push_back(range);
      continue;
    }
    if (may_round) range = hull(range, map_ends(range, [](double v) { return std::nearbyint(v); }));
    if (!is_wide && is_undefined(range)) range = Interval::unbounded();
    const Interval ends = map_ends(range, std::cref(convert));
    if (is_wide && elementwise::is_infinity(range) && model.operand == 0) {
      ranges.push_back(range);
    } else if (is_wide) {
      // Optimisers drop a cast to a narrower float and back.
      ranges.push_back(model.load(hull(range, ends)));
    } else if (to.kind == TypeKind::kBool && range.contains(0) && !range.is_zero()) {
      ranges.push_back({0, 1});
    } else {
      ranges.push_back(ends.bounded() ? ends : Interval::unbounded());
    }
  }
  return {std::move(nominal), std::move(ranges)};
}

Operator casting(Operator op, TargetType target) {
  op.family = "elementwise";
  op.kind = OperatorKind::kConvert;
  op.attributes.push_back({.name = "saturate", .since = 19, .default_value = 1});
  op.attributes.push_back(
      {.name = "round_mode", .since = 24, .choices = {"up", "down", "nearest"}});
  op.infer = [=](const Invocation& call) {
    return Tensors{
        Tensor::placeholder(Conversion(call, target(call)).to.type, call.input(0).shape())};
  };
  op.evaluate = [=](const Invocation& call) {
    return Tensors{cast(call.input(0), {call, target(call)})};
  };
  op.bound = [=](const BoundInvocation& bounding) {
    std::ignore = bounding.call.input(0);
    return elementwise::only(bound_cast(*bounding.inputs[0], {bounding.call, target(bounding.call)},
                                        bounding.precision));
  };
  return op;
}

Tensors infer_bit_cast(const Invocation& call) {
  const Tensor& x = call.input(0);
  const TypeInfo& to = info(type_of_attribute(call));
  OPDIFF_REQUIRE(to.bits == x.type_info().bits, "to must have the {} bits of {}, but is {}",
                 x.type_info().bits, name_of(x.type()), to.name);
  return {Tensor::placeholder(to.type, x.shape())};
}

Tensors bit_cast_elements(const Invocation& call) {
  const Tensor form = infer_bit_cast(call)[0];
  return {Tensor::from_bytes(form.type(), form.shape(), std::string(call.input(0).bytes()))};
}

// The bits of a float are known only if it has one value, and that is not zero, which has two
// signs.
Bounds bound_bit_cast(const BoundInvocation& bounding) {
  const Bound result(bit_cast_elements(bounding.call)[0]);
  const Bound& x = *bounding.inputs[0];
  const bool is_float = x.nominal().type_info().is_float();
  const ErrorModel model = bounding.model();
  if (x.exact() && (!is_float || model.operand == 0)) return {result};
  const elementwise::RangeReader operands(x, model);
  Intervals ranges(x.nominal().size(), Interval::unbounded());
  for (int64_t i = 0; i < std::ssize(ranges); ++i) {
    if (elementwise::is_point(operands[i]) && !(is_float && operands[i].is_zero()) &&
        result.nominal().type_info().kind != TypeKind::kComplex)
      ranges[i] = result.range(i);
  }
  return {Bound(result.nominal(), std::move(ranges))};
}

Attributes to_declared_type(const Invocation& call) {
  return {{"to", static_cast<int64_t>(tfl::output_type(call))}};
}

Tensors infer_tflite_cast(const Invocation& call) {
  return tfl::infer_as_onnx(call, "Cast", {call.input(0)}, to_declared_type(call));
}

Tensors tflite_cast(const Invocation& call) {
  return tfl::run_as_onnx(call, "Cast", {call.input(0)}, to_declared_type(call));
}

Bounds bound_tflite_cast(const BoundInvocation& bounding) {
  return {tfl::bound_as_onnx(bounding, "Cast", {*bounding.inputs.at(0)},
                             to_declared_type(bounding.call))};
}

}  // namespace

Operators cast_operators() {
  using enum OperandRole;
  return {
      casting({.op_type = "Cast", .inputs = {{"input", kMoved}}, .attributes = {{"to"}}},
              type_of_attribute),
      casting({.op_type = "CastLike",
               .since = 15,
               .inputs = {{"input", kMoved}, {"target_type", kMoved}}},
              type_of_second_input),
      {.op_type = "BitCast",
       .since = 26,
       .family = "elementwise",
       .kind = OperatorKind::kConvert,
       .inputs = {{"input", kData}},
       .attributes = {{"to"}},
       .infer = infer_bit_cast,
       .evaluate = bit_cast_elements,
       .bound = bound_bit_cast},
      {.op_type = "tfl.CAST",
       .family = "elementwise",
       .kind = OperatorKind::kConvert,
       .inputs = {{"input", kMoved}},
       .attributes = {{"in_data_type"}, {"out_data_type"}},
       .infer = infer_tflite_cast,
       .evaluate = tflite_cast,
       .bound = bound_tflite_cast},
  };
}

}  // namespace opdiff

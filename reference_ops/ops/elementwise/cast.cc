
#include "reference_ops/numerics/rational.h"
#include "reference_ops/ops/quantize/affine.h"
#include "reference_ops/ops/quantize/quantize.h"
#include "reference_ops/schema/lowering.h"

namespace opdiff {
namespace {

double cast_real(const TypeInfo& to, double value, bool saturates) {
  return round_to_type(to, to.is_integer() ? std::trunc(value) : value, saturates);
}

Tensors infer_cast(const Invocation& call) {
  const Tensor& x = call.input(0);
  const TypeInfo& to = info(type_numbered(call.node.required<int64_t>("to")));
  OPDIFF_REQUIRE(to.type != ElementType::kFloat8E8m0, "a cast to float8e8m0 is not supported");
  return {Tensor::placeholder(to.type, x.shape())};
}

Tensors cast(const Invocation& call) {
  const TypeInfo& to = infer_cast(call)[0].type_info();
  const Tensor& x = call.input(0);
  if (to.type == x.type()) return {x};
  const bool saturates = flag_of(call.node, "saturate");
  Tensor y(to.type, x.shape());
  for (int64_t i = 0; i < y.size(); ++i) {
    if (x.type_info().is_integer() && to.is_integer()) {
      y.set_bits(i, x.int_at(i));
    } else if (x.type_info().is_integer() && to.is_wide_float()) {
      set_rational(y, i, rational_at(x, i));  // a double would round 64 bits once too often
    } else {
      y.set_real(i, cast_real(to, x.real_at(i), saturates));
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
  const bool saturates = flag_of(bounding.call.node, "saturate");
  Intervals ranges = x.ranges();
  for (Interval& range : ranges) {
    if (may_round) range = hull(range, map_ends(range, [](double v) { return std::nearbyint(v); }));
    if (is_undefined(range)) range = Interval::unbounded();
    const Interval ends = map_ends(range, [&](double v) { return cast_real(to, v, saturates); });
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
      {.op_type = "Cast",
       .since = 6,
       .family = "elementwise",
       .kind = OperatorKind::kConvert,
       .inputs = {{"input", kMoved}},
       .attributes = {{"to"},
                      {.name = "saturate", .since = 19, .default_value = 1},
                      {.name = "round_mode", .since = 24, .choices = {"up", "down", "nearest"}}},
       .infer = infer_cast,
       .evaluate = cast,
       .bound = bound_cast},
      {.op_type = "tfl.CAST",
       .family = "elementwise",
       .kind = OperatorKind::kConvert,
       .inputs = {{"input", kMoved}},
       .infer = infer_tflite_cast,
       .evaluate = tflite_cast,
       .bound = bound_tflite_cast},
  };
}

}  // namespace opdiff

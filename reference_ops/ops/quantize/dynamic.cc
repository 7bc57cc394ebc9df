#include "reference_ops/numerics/rational.h"
#include "reference_ops/ops/elementwise/elements.h"
#include "reference_ops/ops/quantize/quantize.h"

namespace opdiff {
namespace {

constexpr double kDynamicSteps = 255;

Tensors infer_dynamic_quantize(const Invocation& call) {
  require_type(call.input(0), "x", {ElementType::kFloat32});
  return {Tensor::placeholder(ElementType::kUint8, call.input(0).shape()),
          Tensor::placeholder(ElementType::kFloat32, {}),
          Tensor::placeholder(ElementType::kUint8, {})};
}

// Calls QuantizeLinear with other inputs than the node's.
struct PlainQuantize {
  explicit PlainQuantize(const Invocation& outer) : outer(outer) {}

  [[nodiscard]] Invocation on(std::vector<const Tensor*> inputs) const {
    return {node, outer.graph, outer.opset, outer.options, std::move(inputs)};
  }

  const Invocation& outer;
  Node node{"QuantizeLinear", {}, {}};
};

// The scale is rounded once. The zero point and the data are then quantised with it.
Tensors dynamic_quantize(const Invocation& call) {
  infer_dynamic_quantize(call);
  float lowest = 0;
  float highest = 0;
  bool has_nan = false;
  for (const float value : call.input(0).values<float>()) {
    lowest = std::min(lowest, value);
    highest = std::max(highest, value);
    has_nan = has_nan || std::isnan(value);
  }
  Tensor scale(ElementType::kFloat32, {});
  if (has_nan || std::isinf(lowest) || std::isinf(highest)) {
    scale.set_real(0, has_nan ? kNan : kInfinity);
  } else {
    set_rational(scale, 0, (Rational(highest) - lowest) / kDynamicSteps);
  }
  const PlainQuantize plain(call);
  const Tensor below = Tensor::from_reals(ElementType::kFloat32, {}, {-lowest});
  const Tensor zero_point = quantize_linear(plain.on({&below, &scale}))[0];
  return {quantize_linear(plain.on({&call.input(0), &scale, &zero_point}))[0], scale, zero_point};
}

// The backend's own scalar output if it is known and allowed, since the data is quantised by that.
Bound as_observed(const BoundInvocation& bounding, size_t slot, const Bound& allowed) {
  const Tensor* seen = bounding.observed_as(slot, allowed.nominal().type(), {});
  if (!seen || !allowed.range(0).contains(seen->real_at(0))) return allowed;
  if (!seen->type_info().is_float()) return Bound(*seen);
  // The backend may have gone on from a more precise value than the one that it returned.
  return {*seen, {bounding.model().store(Interval::point(seen->real_at(0)))}};
}

Bounds bound_dynamic_quantize(const BoundInvocation& bounding) {
  const Tensors nominal = dynamic_quantize(bounding.call);
  const ErrorModel model = bounding.model();
  const elementwise::RangeReader x(*bounding.inputs[0], model);
  Interval above;
  Interval below;
  for (int64_t i = 0; i < nominal[0].size() && above.bounded(); ++i) {
    const Interval range = x[i];
    above = range.bounded()
                ? Interval{std::max(above.low, range.low), std::max(above.high, range.high)}
                : Interval::unbounded();
    below = {std::max(below.low, -range.high), std::max(below.high, -range.low)};
  }
  // ONNX's formula divides by a scale of 0 if the data is all zero. Backends then choose their own.
  const Interval step = model.store(model.store(above + below) / Interval::point(kDynamicSteps), 2);
  const Bound scale(nominal[1], {step.contains(0) ? Interval::unbounded() : step});

  const PlainQuantize plain(bounding.call);
  const auto quantized = [&](const std::vector<const Bound*>& inputs) {
    Invocation call = plain.on({});
    for (const Bound* input : inputs) call.inputs.push_back(&input->nominal());
    return bound_quantize_linear({call, inputs, bounding.precision});
  };
  const Bound used_scale = as_observed(bounding, 1, scale);
  const Bound offset(ElementType::kFloat32, {}, {above.bounded() ? below : above});
  const Bound zero_point(nominal[2], {hull(quantized({&offset, &used_scale})[0].range(0),
                                           Interval::point(nominal[2].real_at(0)))});
  const Bound used_zero_point = as_observed(bounding, 2, zero_point);
  Bounds results = quantized({bounding.inputs[0], &used_scale, &used_zero_point});
  results.push_back(scale);
  results.push_back(zero_point);
  return results;
}

}  // namespace

Operators dynamic_quantize_operators() {
  return {{.op_type = "DynamicQuantizeLinear",
           .since = 11,
           .family = "quantize",
           .kind = OperatorKind::kConvert,
           .inputs = {{"x", OperandRole::kData}},
           .max_outputs = 3,
           .infer = infer_dynamic_quantize,
           .evaluate = dynamic_quantize,
           .bound = bound_dynamic_quantize}};
}

}  // namespace opdiff

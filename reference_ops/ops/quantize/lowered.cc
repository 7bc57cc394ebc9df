#include "reference_ops/ops/quantize/lowered.h"

#include "reference_ops/core/collections.h"
#include "reference_ops/core/gather.h"
#include "reference_ops/schema/lowering.h"

namespace opdiff::tfl {
namespace {

bool holds_quantized_values(const Tensor& tensor) {
  return tensor.type_info().is_integer() && tensor.type_info().bits <= 16;
}

// The three functions of a lowered operator.
struct LoweredOperator {
  RealFormula formula;
  IntegerKernel kernel;
  std::vector<InputRule> rules;
  bool only_selects;

  [[nodiscard]] bool is_data(size_t slot) const {
    return rules.at(std::min(slot, rules.size() - 1)).role != OperandRole::kSetting;
  }

  [[nodiscard]] bool runs_kernel(const Invocation& call) const {
    if (!holds_quantized_values(call.input(0)) || only_selects) return false;
    const ElementType type = call.input(0).type();
    OPDIFF_REQUIRE(contains(kernel.in_litert, type) || contains(kernel.in_micro, type),
                   "no runtime computes it on {} data", name_of(type));
    const std::optional<Profile> profile = call.options.profile;
    OPDIFF_REQUIRE(
        !profile || contains(is_micro(*profile) ? kernel.in_micro : kernel.in_litert, type),
        "the profile {} does not compute it on {} data", name_of(*profile), name_of(type));
    return true;
  }

  // The formula on the inputs as they are stored.
  [[nodiscard]] Tensor on_stored(const Invocation& call, Lowering::Mode mode) const {
    Bounds inputs;
    for (size_t slot = 0; slot < call.inputs.size(); ++slot) inputs.emplace_back(call.input(slot));
    return formula({call, mode, std::move(inputs)}).nominal();
  }

  [[nodiscard]] Tensor infer_quantized(const Invocation& call) const {
    using enum ElementType;
    const ElementType type = call.input(0).type();
    Bounds reals;
    for (size_t slot = 0; slot < call.inputs.size(); ++slot) {
      const Tensor& input = call.input(slot);
      const bool is_weight = slot == 1 && kernel.has_8_bit_weights && type == kInt16;
      if (is_data(slot)) require_type(input, "a quantised operand", {is_weight ? kInt8 : type});
      reals.emplace_back(is_data(slot) ? Tensor::placeholder(kFloat32, input.shape()) : input);
    }
    Tensor real = formula({call, Lowering::Mode::kInfer, std::move(reals)}).nominal();
    if (real.type() == kBool) return real;
    const ElementType result = output_type(call);
    OPDIFF_REQUIRE(result == type || (kernel.may_widen && result == kInt16),
                   "the output must be {}, but is {}", name_of(type), name_of(result));
    return Tensor::placeholder(result, real.shape());
  }

  [[nodiscard]] Tensor infer(const Invocation& call) const {
    return runs_kernel(call) ? infer_quantized(call) : on_stored(call, Lowering::Mode::kInfer);
  }

  [[nodiscard]] Tensor evaluate(const Invocation& call) const {
    if (!runs_kernel(call)) return float_result(call, on_stored(call, Lowering::Mode::kEvaluate));
    const Tensor form = infer_quantized(call);
    if (form.size() == 0) return {form.type(), form.shape()};
    Ints steps = kernel.steps(call, form.shape());
    if (form.type() == ElementType::kBool)
      return Tensor::from_ints(form.type(), form.shape(), steps);
    return quantized_result(call, form.shape(), std::move(steps));
  }

  [[nodiscard]] Bound bound(const BoundInvocation& bounding) const {
    const Invocation& call = bounding.call;
    const Tensor form = infer(call);
    const bool is_quantized = runs_kernel(call);
    const double error = is_quantized && kernel.operand_error ? kernel.operand_error(call) : 0;
    Bounds inputs;
    for (size_t slot = 0; slot < call.inputs.size(); ++slot) {
      const bool is_real = is_quantized && is_data(slot);
      Bound& input =
          inputs.emplace_back(is_real ? real_input(bounding, slot) : *bounding.inputs[slot]);
      if (!is_real || error == 0) continue;
      Intervals ranges = input.ranges();
      for (Interval& range : ranges) range = widen(range, error);
      input = {input.nominal(), std::move(ranges)};
    }
    Bound real = formula({call, Lowering::Mode::kBound, std::move(inputs), &bounding});
    if (only_selects) return real;
    if (is_quantized && kernel.allow && form.size() > 0) {
      Intervals ranges = real.ranges();
      kernel.allow(bounding, ranges);
      real = {real.nominal(), std::move(ranges)};
    }
    return bound_result(call, real);
  }
};

}  // namespace

const Bound& Lowering::input(size_t slot) const {
  std::ignore = call_.input(slot);
  return inputs_.at(slot);
}

Bound Lowering::constant(double value) const {
  return Bound(Tensor::from_reals(input(0).nominal().type(), {}, {value}));
}

Bound Lowering::apply(std::string_view onnx_op, const Bounds& inputs,
                      const Attributes& attributes) const {
  if (mode_ == Mode::kBound) return bound_as_onnx(*bounding_, onnx_op, inputs, attributes);
  Tensors tensors;
  for (const Bound& input : inputs) tensors.push_back(input.nominal());
  return Bound(mode_ == Mode::kInfer ? infer_as_onnx(call_, onnx_op, tensors, attributes).at(0)
                                     : run_as_onnx(call_, onnx_op, tensors, attributes).at(0));
}

RealFormula same_as(std::string_view onnx_op) {
  return [onnx_op](const Lowering& onnx) { return onnx.apply(onnx_op, onnx.inputs()); };
}

Operator lowered(Operator op, const RealFormula& formula, const IntegerKernel& kernel) {
  const auto parts = std::make_shared<const LoweredOperator>(
      LoweredOperator{formula, kernel, op.inputs, op.kind == OperatorKind::kSelect});
  // Every input is required, so a node that has too few is refused before its formula reads any.
  const auto checked = [parts](const Invocation& call) {
    std::ignore = call.input(parts->rules.size() - 1);
    return parts.get();
  };
  op.infer = [=](const Invocation& call) { return Tensors{checked(call)->infer(call)}; };
  op.evaluate = [=](const Invocation& call) { return Tensors{checked(call)->evaluate(call)}; };
  op.bound = [=](const BoundInvocation& bounding) {
    return Bounds{checked(bounding.call)->bound(bounding)};
  };
  return op;
}

Ints input_steps(const Invocation& call, size_t slot, const Shape& shape) {
  const int64_t zero_point = Affine::of_input(call, slot).zero_point;
  Ints steps = broadcast_to(call.input(slot), shape).ints();
  for (int64_t& q : steps) q -= zero_point;
  return steps;
}

void require_output_quantization(const Invocation& call, float scale, int64_t zero_point) {
  const Affine out = Affine::of_output(call);
  OPDIFF_REQUIRE(std::abs(out.scale - scale) <= scale / 1000 && out.zero_point == zero_point,
                 "the output must have the scale {} and the zero point {}, but has {} and {}",
                 scale, zero_point, out.scale, out.zero_point);
}

void require_quantized_like_output(const Invocation& call, size_t slot) {
  OPDIFF_REQUIRE(!has_quantized_output(call) ||
                     call.graph.declaration(call.node.inputs.at(slot)).quantization ==
                         call.graph.declaration(call.node.outputs[0]).quantization,
                 "input '{}' must be quantised like the output, but is not",
                 call.node.inputs[slot]);
}

}  // namespace opdiff::tfl

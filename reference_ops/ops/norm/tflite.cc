#include "reference_ops/numerics/fixed_point.h"
#include "reference_ops/ops/quantize/lowered.h"

// L2_NORMALIZATION, which works on the last axis.
namespace opdiff::tfl {
namespace {

Bound l2_normalization_formula(const Lowering& onnx) {
  constexpr float kSmallestNorm = 1e-6F;
  const Bound norm = onnx.apply("ReduceL2", {onnx.input(0), Bound(Tensor::list({-1}))});
  return onnx.apply("Div",
                    {onnx.input(0), onnx.apply("Max", {norm, onnx.constant(kSmallestNorm)})});
}

// The input's scale cancels, so the kernels never read it.
Ints l2_normalization_steps(const Invocation& call, const Shape& shape) {
  require_output_quantization(call, 0x1p-7F, output_type(call) == ElementType::kUint8 ? 128 : 0);
  const bool shifts_first = output_type(call) == ElementType::kUint8;
  Ints steps = input_steps(call, 0, shape);
  const auto length = static_cast<size_t>(shape.back());
  for (size_t first = 0; first < steps.size(); first += length) {
    const std::span<int64_t> row(&steps[first], length);
    int64_t squares = 0;
    for (const int64_t x : row) squares += x * x;
    const Multiplier inverse = Multiplier::inverse_sqrt(squares);
    for (int64_t& x : row) {
      x = shifts_first ? inverse.times(128 * x)
                       : Multiplier{inverse.mantissa, inverse.exponent + 7}.times(x);
    }
  }
  return steps;
}

}  // namespace

Operators norm_operators() {
  using enum ElementType;
  return {lowered({.op_type = "tfl.L2_NORMALIZATION",
                   .family = "norm",
                   .kind = OperatorKind::kReduction,
                   .inputs = {{"input", OperandRole::kData}}},
                  l2_normalization_formula, {{kInt8, kUint8}, {kInt8}, l2_normalization_steps})};
}

}  // namespace opdiff::tfl

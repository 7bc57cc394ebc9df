#include "fuzz/faults/common.h"
#include "fuzz/faults/precision.h"
#include "fuzz/ops/neighbours.h"
#include "fuzz/ops/registry.h"

namespace opdiff {
namespace {

using enum ElementType;

Hypotheses matmul_faults() {
  Hypotheses faults;
  add_ignored_input(faults, {"tfl.FULLY_CONNECTED"}, 2,
                    {"tflite.bias_ignored", "the bias is ignored"});
  add_ignored_fused_activation(faults, {"tfl.FULLY_CONNECTED"});
  // Without this, the bound of a long sum in float16 would cover bfloat16 operands and misname
  // them.
  add_rounded_inputs(faults, {"MatMul", "Gemm", "Einsum", "Attention", "tfl.FULLY_CONNECTED"},
                     "factors", "the factors of its products are", {0, 1});
  add_rounded_inputs(faults, {"MatMul", "Gemm", "Einsum"}, "second_factor", "the weights are", {1});
  return faults;
}

}  // namespace

Dense::Dense(TfliteBuilder& builder, const Stage& stage, const Tensor& matrix, double range,
             const Tensor& bias, const Declaration& input) {
  OPDIFF_REQUIRE(builder.is_quantized() || !stage.has("per_channel"),
                 "per_channel needs int8 data");
  const Declaration declared =
      builder.for_weights(builder.type(), range, stage.has("per_channel") ? matrix.shape()[0] : 1);
  const Declaration of_bias =
      for_bias(builder.is_quantized() ? kInt32 : kFloat32, declared, scale_of(input));
  weights = builder.stored("W", matrix, declared);
  if (bias.size() > 0) biases = builder.stored("B", bias, of_bias);
}

OperatorCases matmul_cases() { return {.faults = matmul_faults()}; }

}  // namespace opdiff

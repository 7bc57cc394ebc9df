#include "fuzz/case/key_parts.h"
#include "fuzz/faults/common.h"
#include "fuzz/faults/precision.h"
#include "fuzz/ops/neighbours.h"
#include "fuzz/ops/registry.h"

namespace opdiff {
namespace {

using enum ElementType;

std::string add_product(Builder& builder, const Stage& stage, const std::string& x) {
  require_float_arithmetic(builder);
  const Shape shape = builder.shape(x);
  const bool gemm = stage.op == "gemm";
  OPDIFF_REQUIRE(shape.size() >= 2, "its input must have rank 2 or more, but has shape {}",
                 to_text(shape));
  const bool x_is_left = stage.text("side") != "right";
  const bool x_flips = stage.text(x_is_left ? "transA" : "transB") == "1";
  const bool weights_flip = stage.text(x_is_left ? "transB" : "transA") == "1";
  const size_t summed_axis = shape.size() - (x_is_left != x_flips ? 1 : 2);
  const int64_t depth = shape[summed_axis];
  const int64_t n = stage.integer("n");
  const Shape matrix = x_is_left != weights_flip ? Shape{depth, n} : Shape{n, depth};
  const std::string weights =
      builder.parameter("M", builder.weights("M", matrix, fan_in_scale(depth)));
  Strings inputs = x_is_left ? Strings{x, weights} : Strings{weights, x};
  if (stage.has("bias")) {
    inputs.push_back(
        builder.parameter("C", builder.weights("C", x_is_left ? Shape{n} : Shape{n, 1}, 1)));
  } else if (gemm) {
    builder.require_opset(11, "Gemm without a bias");
  }
  return builder.add(gemm ? "Gemm" : "MatMul", inputs, attributes_of(stage));
}

Hypotheses matmul_faults() {
  Hypotheses faults;
  add_ignored(faults, {"Gemm"}, {"transA", "transB"});
  add_ignored_input(faults, {"Gemm"}, 2, {"input_ignored.C", "the bias C is ignored"});
  add_ignored_input(faults, {"tfl.FULLY_CONNECTED"}, 2,
                    {"tflite.bias_ignored", "the bias is ignored"});
  add_ignored_fused_activation(faults, {"tfl.FULLY_CONNECTED"});
  // Without this, the bound of a long sum in float16 would cover bfloat16 operands and misname
  // them.
  add_rounded_inputs(faults, {"MatMul", "Gemm", "tfl.FULLY_CONNECTED"}, "factors",
                     "the factors of its products are", {0, 1});
  add_rounded_inputs(faults, {"MatMul", "Gemm"}, "second_factor", "the weights are", {1});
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

OperatorCases matmul_cases() {
  using namespace key_parts;
  const Key side = word("side", kOperand, {"left", "right"});
  return {.stages = {{.name = "matmul", .keys = on_tensor({size("n"), side}), .build = add_product},
                     {.name = "gemm",
                      .keys = on_tensor({size("n"), side, word("transA", kAttribute, {"0", "1"}),
                                         word("transB", kAttribute, {"0", "1"}),
                                         flag("bias", kOperand, "the bias C")}),
                      .build = add_product}},
          .faults = matmul_faults()};
}

}  // namespace opdiff

#include "reference_ops/ops/matmul/tflite/fully_connected.h"

namespace opdiff::tfl {
namespace {

using enum ElementType;

bool xnnpack_takes_fully_connected(const WeightedLayer& layer) {
  return layer.x.type() != kInt16 && layer.has_constant_parameters() &&
         (layer.weights.type() != kInt4 || layer.terms % 2 == 0);
}

Rescaling fully_connected_rescaling(const WeightedLayer& layer) {
  using enum SumRounding;
  const Profile profile = profile_of(layer.call);
  const bool is_int4 = layer.weights.type() == kInt4;
  const bool is_16_bit = layer.x.type() == kInt16;
  // TFLite 2.14 knows from the bias alone that the sums are wide.
  const bool is_wide = layer.has_64_bit_sums() && (layer.bias || profile != Profile::kTflite214);
  layer.require_kernel(!is_micro(profile) || layer.x.type() != kUint8, "uint8 data");
  layer.require_kernel(!is_micro(profile) || !is_int4 || !layer.is_per_channel(),
                       "int4 weights that have a scale for each channel");
  layer.require_kernel(
      !is_int4 || !is_16_bit || !(is_micro(profile) || profile == Profile::kTflite214),
      "int16 data and int4 weights");
  if (profile == Profile::kXnnpack && xnnpack_takes_fully_connected(layer)) return {kFloat32};
  const bool in_float32 = !layer.is_per_channel() && multiplies_tensor_scales_in_float32(profile);
  if (is_micro(profile) || profile == Profile::kTflite214)
    return {is_wide ? kShortMultiplier : kDouble, in_float32, is_wide};
  // The optimised kernel has 32-bit sums, and takes a layer that does not say which it needs.
  const bool asks_for_wide_sums =
      is_wide && (layer.bias || attribute_of<int64_t>(layer.call.node, "quantized_bias_type") != 0);
  if (runs_optimized_kernels(layer.call) && !asks_for_wide_sums) return {kTiesUp};
  return {.rounding = kFloat64, .has_64_bit_sums = is_wide};
}

WeightedLayer plan_fully_connected(const Invocation& call) {
  WeightedLayer layer = matrix_layer(call, 2);
  layer.rescaling = fully_connected_rescaling;
  if (!flag_of(call.node, "keep_num_dims")) return layer;
  Shape shape = layer.x.shape();
  OPDIFF_REQUIRE(!shape.empty() && shape.back() == layer.terms,
                 "with keep_num_dims, the input's last axis must be {}, but its shape is {}",
                 layer.terms, to_text(shape));
  shape.back() = layer.channels();
  layer.onnx.result = reshaping_to(shape);
  layer.set_result(shape, 0);
  return layer;
}

}  // namespace

WeightedLayer matrix_layer(const Invocation& call, size_t bias_slot) {
  WeightedLayer layer(call, {.bias = bias_slot}, kInt4);
  const Shape& matrix = layer.weights.shape();
  OPDIFF_REQUIRE(matrix.size() == 2 && layer.x.size() % matrix[1] == 0,
                 "the weights must be a matrix whose rows divide the input, {}, but have shape {}",
                 to_text(layer.x.shape()), to_text(matrix));
  const int64_t units = matrix[0];
  const int64_t depth = matrix[1];
  const int64_t rows = layer.x.size() / depth;
  layer.set_result({rows, units}, 0);
  layer.terms = depth;
  layer.as_rows = reshaping_to({rows, depth});
  layer.row_quantization = row_quantization_of(call.node);
  layer.onnx = {"Gemm", {{"transB", int64_t{1}}}};
  layer.integer_sums = [=, is_plain = call.options.definition_only](
                           const Steps& x, const Steps& weights, const RowOfSums& take) {
    IntegerWeights product(weights, units, is_plain);
    Ints sums;
    for (int64_t row = 0; row < rows; ++row) {
      sums.assign(units, 0);
      product.add_products(std::span(x).subspan(row * depth, depth), sums);
      take(sums);
    }
  };
  return layer;
}

Operators fully_connected_operators() {
  using enum OperandRole;
  return {weighing(
      plan_fully_connected,
      {.op_type = "tfl.FULLY_CONNECTED",
       .family = "matmul",
       .inputs = {{"input", kData}, {"weights", kWeights}, {"bias", kBias, Arity::kOptional}},
       .attributes = {fused_activation_rule(),
                      {.name = "keep_num_dims", .default_value = 0},
                      {.name = "asymmetric_quantize_inputs", .default_value = 0},
                      quantized_bias_type_rule()}})};
}

}  // namespace opdiff::tfl

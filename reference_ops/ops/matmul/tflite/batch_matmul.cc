#include "reference_ops/core/gather.h"
#include "reference_ops/ops/matmul/tflite/weighted_layer.h"
#include "reference_ops/ops/transpose/transpose.h"

namespace opdiff::tfl {
namespace {

using enum ElementType;

// Transposes each matrix of a stack, if `is_wanted`.
Tensor with_matrices_transposed(const Tensor& stack, bool is_wanted) {
  if (!is_wanted) return stack;
  Ints perm = iota(stack.rank());
  std::swap(perm[perm.size() - 2], perm.back());
  return transpose(stack, perm);
}

Shape stack_of(const Tensor& matrices) {
  return {matrices.shape().begin(), matrices.shape().end() - 2};
}

Shape matrices_in(Shape stack, int64_t rows, int64_t columns) {
  stack.insert(stack.end(), {rows, columns});
  return stack;
}

Rescaling batch_matmul_rescaling(const WeightedLayer& layer) {
  using enum SumRounding;
  const Profile profile = profile_of(layer.call);
  OPDIFF_REQUIRE(!layer.is_per_channel(), "with integer input, the weights must have one scale");
  layer.require_kernel(layer.x.type() == layer.weights.type() ||
                           !(is_micro(profile) || profile == Profile::kTflite214),
                       "int16 data and int8 weights");
  const bool in_float32 = multiplies_tensor_scales_in_float32(profile);
  if (layer.x.type() == kInt16) return {kShortMultiplier, in_float32, true};
  if (profile == Profile::kXnnpack && layer.weight_zero_point() == 0) return {kFloat32};
  return {kDouble, in_float32};
}

WeightedLayer plan_batch_matmul(const Invocation& call) {
  WeightedLayer layer(call, {}, kInt16);
  require_type(layer.x, "the input", {kFloat32, kInt8, kInt16});
  const Shape& left = layer.x.shape();
  const Shape& right = layer.weights.shape();
  OPDIFF_REQUIRE(
      std::min(left.size(), right.size()) >= 2 && std::max(left.size(), right.size()) <= 5,
      "both inputs must have a rank from 2 to 5, but have shapes {} and {}", to_text(left),
      to_text(right));
  const bool adj_x = flag_of(call.node, "adj_x");
  const bool adj_y = flag_of(call.node, "adj_y");
  const int64_t rows = left.end()[adj_x ? -1 : -2];
  const int64_t depth = left.end()[adj_x ? -2 : -1];
  const int64_t channel_axis = std::ssize(right) - (adj_y ? 2 : 1);
  const int64_t units = right[channel_axis];
  OPDIFF_REQUIRE(right.end()[adj_y ? -1 : -2] == depth,
                 "the inputs must have the same inner length, but have {} and {}", depth,
                 right.end()[adj_y ? -1 : -2]);
  const Shape right_stack = stack_of(layer.weights);
  const Shape stack = broadcast_shapes(stack_of(layer.x), right_stack);
  const Shape broadcast_left = matrices_in(stack, rows, depth);
  layer.set_result(matrices_in(stack, rows, units), channel_axis);
  layer.terms = depth;
  layer.as_rows = [=](const Tensor& x) {
    const Tensor all = broadcast_to(with_matrices_transposed(x, adj_x), broadcast_left);
    return all.reshaped({all.size() / depth, depth});
  };
  layer.row_quantization = row_quantization_of(call.node);
  layer.allows_weight_zero_point = true;
  layer.onnx = {.op_type = "MatMul",
                .input = reshaping_to(broadcast_left),
                .weights = [=](const Tensor& y) { return with_matrices_transposed(y, adj_y); }};
  layer.integer_sums = [=, is_plain = call.options.definition_only](
                           const Steps& x, const Steps& weights, const RowOfSums& take) {
    Tensor stored(kInt16, right);
    std::ranges::copy(weights, stored.writable_values<int16_t>().begin());
    const Tensor by_unit = with_matrices_transposed(stored, !adj_y);
    std::span<const int16_t> unread = x;
    Ints sums;
    for (const int64_t matrix : broadcast_positions(right_stack, stack)) {
      IntegerWeights product(
          by_unit.values<int16_t>().subspan(matrix * units * depth, units * depth), units,
          is_plain);
      for (int64_t row = 0; row < rows; ++row, unread = unread.subspan(depth)) {
        sums.assign(units, 0);
        product.add_products(unread.first(depth), sums);
        take(sums);
      }
    }
  };
  layer.rescaling = batch_matmul_rescaling;
  return layer;
}

}  // namespace

Operators batch_matmul_operators() {
  using enum OperandRole;
  return {weighing(plan_batch_matmul,
                   {.op_type = "tfl.BATCH_MATMUL",
                    .family = "matmul",
                    .inputs = {{"x", kData}, {"y", kWeights}},
                    .attributes = {{.name = "adj_x", .default_value = 0},
                                   {.name = "adj_y", .default_value = 0},
                                   {.name = "asymmetric_quantize_inputs", .default_value = 0}}})};
}

}  // namespace opdiff::tfl

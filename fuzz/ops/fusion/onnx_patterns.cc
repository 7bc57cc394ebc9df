// The chains that optimisers look for. The lists follow the graph transformers of ONNX Runtime and
// the common optimisations of OpenVINO.

#include "fuzz/ops/fusion/pattern.h"
#include "fuzz/ops/network_layers.h"
#include "fuzz/ops/patterns.h"
#include "fuzz/ops/transpose/transpose.h"
#include "reference_ops/core/collections.h"

namespace opdiff::fusion {
namespace {

// Equal lengths let an operand on the wrong axis pass every check of shapes.
Shape draw_pattern_images(Draw& draw) {
  if (!draw.percent(20)) return draw_images(draw, 700);
  const int64_t length = draw.between(2, 4);
  return {draw.pick<int64_t>({1, length}), length, length, length};
}

Shape draw_pattern_matrix(Draw& draw) { return draw.shape(2, 400); }

StepDrawer arithmetic(const Words& functions, int64_t axis) {
  return [=](Draw& draw, const StageInput& input) {
    return draw_arithmetic(draw, input, functions, axis);
  };
}

StepDrawer regroup(const Words& functions) {
  return [=](Draw& draw, const StageInput& input) { return draw_regroup(draw, input, functions); };
}

// A skip connection, or the gate of a squeeze-and-excitation block.
Stage draw_residual(Draw& draw, const StageInput& /*input*/) {
  Stage stage("arithmetic");
  stage.set("function", draw.pick({"add", "add", "add", "sub", "mul"}));
  stage.set("operand", draw.pick({"input", "input", "first", "first", "same"}));
  if (stage.text("operand") == "input")
    draw.percent(80) ? stage.set("whole", 1) : stage.set("along", 1);
  stage.set_flag("reversed", draw.percent(40));
  return stage;
}

Stage draw_fusable_activation(Draw& draw, const StageInput& input) {
  if (draw.percent(25)) return draw_clamp(draw, input);
  if (draw.percent(15)) return draw_activation_formula(draw, input);
  Stage stage(draw.pick({"relu", "relu", "relu", "relu", "leakyrelu", "sigmoid", "tanh",
                         "hardsigmoid", "elu", "selu", "softplus", "hardswish", "gelu"}));
  for (const char* key : {"alpha", "beta"}) {
    if (find_key(stage.keys(), key) && draw.percent(60))
      stage.set(key, draw.pick({0.3F, 0.75F, 1.5F}));
  }
  return stage;
}

Stage draw_quantize_pair(Draw& draw, const StageInput& /*input*/) {
  Stage stage("qdq");
  stage.set("scale", draw.pick({0.017F, 0.017F, 0.023529F, 0.004F, 0.11F}));
  const bool is_unsigned = draw.percent(50);
  if (is_unsigned) stage.set("to", "uint8");
  // With the lowest zero point, the pair does the work of a Relu.
  stage.set("zero_point", draw.pick({-128, -128, -127, 0, 0, 14}) + (is_unsigned ? 128 : 0));
  return stage;
}

Stage draw_dense(Draw& draw, const StageInput& input) {
  Stage stage(input.shape.size() == 2 && draw.percent(50) ? "gemm" : "matmul");
  stage.set("n", draw.percent(45) ? input.shape.back() : std::min<int64_t>(draw.length(), 35));
  if (draw.percent(25)) stage.set("side", "right");
  for (const char* key : {"transA", "transB", "bias"})
    stage.set_flag(key, stage.op == "gemm" && draw.percent(40));
  return stage;
}

// It has as many filters as its result is wide, so that a vector fits either axis.
Stage draw_conv_of_equal_lengths(Draw& draw, const StageInput& input) {
  Stage stage = draw_conv(draw, input);
  stage.erase("group");
  Chain alone(input.type, input.opset, input.shape, true);
  alone.add(stage);
  stage.set("filters", std::min<int64_t>(alone.input().shape.back(), 40));
  return stage;
}

// Mostly the last two axes, which a product can take over.
Stage draw_matrix_transpose(Draw& draw, const StageInput& input) {
  if (input.shape.size() < 2 || draw.percent(40)) return draw_transpose(draw, input);
  Ints perm = iota(std::ssize(input.shape));
  std::swap(perm.back(), perm[perm.size() - 2]);
  // A matcher may look only at the last entries, and so miss that a batch axis moves too.
  if (perm.size() > 2 && draw.percent(40))
    std::swap(perm[0], perm[draw.between(1, std::ssize(perm) - 2)]);
  return transpose_stage(perm);
}

StepDrawer layout_change(std::string_view name, const Ints& perm) {
  return [=](Draw&, const StageInput&) {
    Stage stage(name);
    stage.set("perm", perm);
    return stage;
  };
}

// Those around convolutions and poolings.
std::vector<Pattern> image_patterns() {
  const StepDrawer by_channel = arithmetic({"add", "add", "mul", "mul", "sub", "div"}, 1);
  const StepDrawer activation = draw_fusable_activation;
  const StepDrawer global_pool = named({"globalaveragepool", "globalmaxpool"});
  const StepDrawer reshape =
      regroup({"merge", "split", "flatten", "unsqueeze", "squeeze", "expand", "identity"});
  const std::vector<StepDrawer> convs{draw_conv, draw_conv, draw_conv, draw_conv,
                                      draw_conv_transpose};
  const std::vector<StepDrawer> windows{draw_conv,     draw_conv,          draw_max_pool,
                                        draw_max_pool, draw_average_pool,  draw_average_pool,
                                        draw_lp_pool,  draw_conv_transpose};
  const std::vector<StepDrawer> folded{draw_batch_norm, by_channel};
  std::vector<StepDrawer> in_layout = windows;
  append(in_layout, {draw_batch_norm, draw_instance_norm, draw_onnx_pad, global_pool, by_channel});
  return {
      {5,
       draw_pattern_images,
       {{100, {draw_onnx_pad}},
        {10, {draw_casts, draw_onnx_pad}},
        {100, windows},
        {20, {activation}}}},
      {6,
       draw_pattern_images,
       {{100, convs}, {75, folded}, {30, folded}, {30, {draw_residual}}, {60, {activation}}}},
      {3,
       draw_pattern_images,
       {{100, {draw_conv_of_equal_lengths}}, {100, {by_channel}}, {40, {by_channel, activation}}}},
      {2,
       draw_pattern_images,
       {{100, {draw_conv}}, {100, {named({"relu"}), activation}}, {50, {draw_residual}}}},
      {2,
       draw_pattern_images,
       {{100, {by_channel, draw_batch_norm, activation}}, {100, windows}, {40, folded}}},
      {3,
       draw_pattern_images,
       {{100, {draw_conv}},
        {50, {activation}},
        {100, {draw_conv, draw_conv, draw_max_pool, draw_average_pool, global_pool}},
        {40, {draw_residual, draw_batch_norm}},
        {30, {activation}}}},
      {2,
       draw_channels_last,
       {{100, {layout_change("transpose", {0, 3, 1, 2})}},
        {100, in_layout},
        {30, {activation, by_channel}},
        {85, {layout_change("transpose", {0, 2, 3, 1})}}}},
      {1,
       draw_pattern_images,
       {{100, {draw_quantize_pair}},
        {100, {draw_max_pool, draw_average_pool, global_pool, draw_onnx_pad, activation}},
        {100, {draw_quantize_pair}}}},
      {3,
       draw_pattern_images,
       {{100, {draw_conv, draw_conv, draw_conv_transpose, draw_dense, draw_average_pool}},
        {100, {activation, draw_residual, draw_max_pool, global_pool, reshape}}},
       true},
      // A shuffle of channels, or of pixels.
      {1,
       draw_pattern_images,
       {{100, {regroup({"split"})}},
        {40, {regroup({"split"})}},
        {100, {draw_transpose}},
        {100, {regroup({"merge"})}},
        {40, {regroup({"merge"})}}}},
  };
}

// Those around matrix products and normalisations, and chains of small steps.
std::vector<Pattern> row_patterns() {
  const StepDrawer scale = arithmetic({"mul", "div"}, -1);
  const StepDrawer shift = arithmetic({"add", "add", "add", "sub"}, -1);
  const StepDrawer activation = draw_fusable_activation;
  const StepDrawer reshape =
      regroup({"merge", "split", "flatten", "unsqueeze", "squeeze", "expand", "identity"});
  const std::vector<StepDrawer> small{
      draw_casts,         reshape,
      draw_clamp,         named({"relu"}),
      draw_quantize_pair, arithmetic({"add", "sub", "mul", "div", "max", "min"}, -1)};
  return {
      {4,
       draw_pattern_rows,
       {{55, {draw_matrix_transpose}},
        {45, {scale}},
        {10, {draw_casts}},
        {100, {draw_dense}},
        {45, {scale}},
        {25, {shift, draw_matrix_transpose}}}},
      {4,
       draw_pattern_rows,
       {{15, {reshape}},
        {100, {draw_dense}},
        {15, {reshape}},
        {85, {shift, shift, draw_batch_norm, draw_residual}},
        {60, {activation, draw_activation_formula}}}},
      {3,
       draw_pattern_rows,
       {{25, {draw_dense}},
        {50, {shift}},
        {85, {draw_residual}},
        {100, {draw_norm_formula, draw_layer_norm}},
        {25, {scale, shift, draw_dense}}}},
      {1, draw_pattern_rows, {{100, {shift, scale}}, {100, {draw_activation_formula, activation}}}},
      {5, draw_pattern_rows, {{100, small}, {100, small}, {50, small}, {20, small}}},
      {2,
       draw_pattern_rows,
       {{100, {draw_clamp, named({"relu"}), draw_quantize_pair}},
        {100, {draw_clamp, draw_quantize_pair}}}},
      {1, draw_pattern_rows, {{100, {draw_casts}}, {30, {reshape}}, {60, {draw_casts}}}},
      {2,
       draw_pattern_matrix,
       {{30, {draw_matrix_transpose}},
        {100, {draw_dense}},
        {50, {shift, draw_residual}},
        {85, {activation}}}},
      {2,
       draw_sequences,
       {{100, {draw_layer_norm}}, {100, {draw_attention_formula}}, {70, {draw_layer_norm}}}},
      {1, draw_pattern_rows, {{60, {reshape}}, {100, {draw_neighbour}}, {100, {reshape}}}},
  };
}

const std::vector<Pattern>& onnx_patterns() {
  static const std::vector<Pattern> patterns = [] {
    std::vector<Pattern> all = image_patterns();
    append(all, row_patterns());
    return all;
  }();
  return patterns;
}

}  // namespace

Spec draw_onnx_pattern(Draw& draw) {
  return draw_from_patterns(draw, onnx_patterns(), start_chain);
}

}  // namespace opdiff::fusion

// The chains that optimisers look for. The lists follow the graph transformers of ONNX Runtime and
// the common optimisations of OpenVINO.

#include "fuzz/ops/patterns.h"

#include "fuzz/ops/fusion/fusion.h"
#include "fuzz/ops/network_layers.h"
#include "fuzz/ops/transpose/transpose.h"
#include "reference_ops/core/collections.h"

namespace opdiff::fusion {
namespace {

using StepDrawer = std::function<Stage(Draw&, const StageInput&)>;

// One place of a pattern.
struct Step {
  int64_t percent;  // of the cases that have it
  std::vector<StepDrawer> choices;
};

struct Pattern {
  int64_t weight;
  Shape (*draw_shape)(Draw& draw);
  std::vector<Step> steps;
  bool is_quantized = false;  // each operand and result goes through Quantize and Dequantize
};

// Equal lengths let an operand on the wrong axis pass every check of shapes.
Shape draw_pattern_images(Draw& draw) {
  if (!draw.percent(20)) return draw_images(draw, 700);
  const int64_t length = draw.between(2, 4);
  return {draw.pick<int64_t>({1, length}), length, length, length};
}

Shape draw_pattern_rows(Draw& draw) {
  const int64_t rank = draw.pick({2, 2, 3, 3, 3, 4});
  return draw.percent(30) ? Shape(rank, draw.between(2, 4)) : draw.shape(rank, 400);
}

Shape draw_pattern_matrix(Draw& draw) { return draw.shape(2, 400); }

Shape draw_channels_last(Draw& draw) {
  Shape shape{draw.pick({1, 1, 2}), draw.between(2, 8), draw.between(2, 9), draw.length()};
  draw.limit(shape, 700);
  return shape;
}

StepDrawer named(const Words& names) {
  return [names](Draw& draw, const StageInput&) { return Stage(draw.pick(names)); };
}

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

const std::vector<Pattern>& onnx_patterns() {
  static const std::vector<Pattern> patterns = [] {
    const StepDrawer by_channel = arithmetic({"add", "add", "mul", "mul", "sub", "div"}, 1);
    const StepDrawer scale = arithmetic({"mul", "div"}, -1);
    const StepDrawer shift = arithmetic({"add", "add", "add", "sub"}, -1);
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
    const std::vector<StepDrawer> small{
        draw_casts,         reshape,
        draw_clamp,         named({"relu"}),
        draw_quantize_pair, arithmetic({"add", "sub", "mul", "div", "max", "min"}, -1)};
    std::vector<StepDrawer> in_layout = windows;
    append(in_layout,
           {draw_batch_norm, draw_instance_norm, draw_onnx_pad, global_pool, by_channel});
    std::vector<Pattern> all;
    const auto add = [&](int64_t weight, Shape (*shape)(Draw&), std::vector<Step> steps) {
      all.push_back({weight, shape, std::move(steps)});
    };
    add(5, draw_pattern_images,
        {{100, {draw_onnx_pad}},
         {10, {draw_casts, draw_onnx_pad}},
         {100, windows},
         {20, {activation}}});
    add(6, draw_pattern_images,
        {{100, convs}, {75, folded}, {30, folded}, {30, {draw_residual}}, {60, {activation}}});
    add(3, draw_pattern_images,
        {{100, {draw_conv_of_equal_lengths}}, {100, {by_channel}}, {40, {by_channel, activation}}});
    add(2, draw_pattern_images,
        {{100, {draw_conv}}, {100, {named({"relu"}), activation}}, {50, {draw_residual}}});
    add(2, draw_pattern_images,
        {{100, {by_channel, draw_batch_norm, activation}}, {100, windows}, {40, folded}});
    add(3, draw_pattern_images,
        {{100, {draw_conv}},
         {50, {activation}},
         {100, {draw_conv, draw_conv, draw_max_pool, draw_average_pool, global_pool}},
         {40, {draw_residual, draw_batch_norm}},
         {30, {activation}}});
    add(2, draw_channels_last,
        {{100, {layout_change("transpose", {0, 3, 1, 2})}},
         {100, in_layout},
         {30, {activation, by_channel}},
         {85, {layout_change("transpose", {0, 2, 3, 1})}}});
    add(1, draw_pattern_images,
        {{100, {draw_quantize_pair}},
         {100, {draw_max_pool, draw_average_pool, global_pool, draw_onnx_pad, activation}},
         {100, {draw_quantize_pair}}});
    add(4, draw_pattern_rows,
        {{55, {draw_matrix_transpose}},
         {45, {scale}},
         {10, {draw_casts}},
         {100, {draw_dense}},
         {45, {scale}},
         {25, {shift, draw_matrix_transpose}}});
    add(4, draw_pattern_rows,
        {{15, {reshape}},
         {100, {draw_dense}},
         {15, {reshape}},
         {85, {shift, shift, draw_batch_norm, draw_residual}},
         {60, {activation, draw_activation_formula}}});
    add(3, draw_pattern_rows,
        {{25, {draw_dense}},
         {50, {shift}},
         {85, {draw_residual}},
         {100, {draw_norm_formula, draw_layer_norm}},
         {25, {scale, shift, draw_dense}}});
    add(1, draw_pattern_rows,
        {{100, {shift, scale}}, {100, {draw_activation_formula, activation}}});
    add(5, draw_pattern_rows, {{100, small}, {100, small}, {50, small}, {20, small}});
    add(2, draw_pattern_rows,
        {{100, {draw_clamp, named({"relu"}), draw_quantize_pair}},
         {100, {draw_clamp, draw_quantize_pair}}});
    add(1, draw_pattern_rows, {{100, {draw_casts}}, {30, {reshape}}, {60, {draw_casts}}});
    add(2, draw_pattern_matrix,
        {{30, {draw_matrix_transpose}},
         {100, {draw_dense}},
         {50, {shift, draw_residual}},
         {85, {activation}}});
    add(2, draw_sequences,
        {{100, {draw_layer_norm}}, {100, {draw_attention_formula}}, {70, {draw_layer_norm}}});
    add(3, draw_pattern_images,
        {{100, {draw_conv, draw_conv, draw_conv_transpose, draw_dense, draw_average_pool}},
         {100, {activation, draw_residual, draw_max_pool, global_pool, reshape}}});
    all.back().is_quantized = true;
    // A shuffle of channels, or of pixels.
    add(1, draw_pattern_images,
        {{100, {regroup({"split"})}},
         {40, {regroup({"split"})}},
         {100, {draw_transpose}},
         {100, {regroup({"merge"})}},
         {40, {regroup({"merge"})}}});
    add(1, draw_pattern_rows, {{60, {reshape}}, {100, {draw_neighbour}}, {100, {reshape}}});
    return all;
  }();
  return patterns;
}

// A builtin's stage, with the keys that it would have in a case of its own.
StepDrawer builtin(const Words& names) {
  return [names](Draw& draw, const StageInput& input) {
    Stage stage(draw.pick(names));
    stage.kind().draw(draw, input.type, stage);
    // Hybrid kernels quantise their input, which needs that input to be known exactly.
    for (const char* key : {"shape", "weights", "asymmetric_quantize_inputs"}) stage.erase(key);
    if (input.type == ElementType::kFloat32) stage.erase("per_channel");
    return stage;
  };
}

Stage draw_image_margins(Draw& draw, const StageInput& /*input*/) {
  Stage stage(draw.pick({"tfl.pad", "tfl.pad", "tfl.pad", "tfl.padv2", "tfl.mirror_pad"}));
  for (const char* key : {"before", "after"})
    stage.set(
        key, Ints{draw.percent(5) ? 1 : 0, draw.below(3), draw.below(3), draw.percent(10) ? 1 : 0});
  return stage;
}

const std::vector<Pattern>& tflite_patterns() {
  static const std::vector<Pattern> patterns = [] {
    const StepDrawer conv = builtin({"tfl.conv_2d", "tfl.conv_2d", "tfl.depthwise_conv_2d",
                                     "tfl.depthwise_conv_2d", "tfl.transpose_conv"});
    const StepDrawer pool = builtin({"tfl.average_pool_2d", "tfl.max_pool_2d"});
    const StepDrawer product = builtin({"tfl.fully_connected", "tfl.batch_matmul"});
    const StepDrawer with_constant =
        builtin({"tfl.add", "tfl.mul", "tfl.sub", "tfl.minimum", "tfl.maximum"});
    const StepDrawer limit =
        builtin({"tfl.relu", "tfl.relu6", "tfl.relu_n1_to_1", "tfl.relu_0_to_1"});
    const StepDrawer requantize = named({"tfl.quantize"});
    const std::vector<StepDrawer> small{with_constant, limit, requantize, draw_tflite_transpose};
    std::vector<Pattern> all;
    const auto add = [&](int64_t weight, Shape (*shape)(Draw&), std::vector<Step> steps) {
      all.push_back({weight, shape, std::move(steps)});
    };
    add(3, draw_channels_last,
        {{100, {draw_image_margins}}, {100, {conv, conv, pool}}, {30, {limit}}});
    add(3, draw_channels_last,
        {{100, {conv, conv, pool}},
         {50, {with_constant}},
         {85, {limit}},
         {20, {limit, requantize, conv}}});
    add(2, draw_pattern_rows,
        {{40, {draw_tflite_transpose}},
         {100, {product}},
         {60, {with_constant}},
         {60, {limit, draw_activation_formula}}});
    add(1, draw_pattern_rows,
        {{100, {with_constant}}, {100, {draw_norm_formula, draw_activation_formula}}});
    add(2, draw_pattern_rows, {{100, small}, {100, small}, {40, small}});
    return all;
  }();
  return patterns;
}

// A step is left out if no stage that is drawn for it fits the chain.
void add_step(Draw& draw, const Step& step, bool is_last, Chain& chain) {
  constexpr int kMostTries = 6;
  for (int tries = 0; tries < kMostTries && chain.rank() > 0; ++tries) {
    Chain longer = chain;
    try {
      Stage stage = draw.pick(step.choices)(draw, chain.input());
      // A second reader forbids most fusions.
      if (!is_last && draw.percent(10)) stage.set(draw.pick({"keep", "keep", "branch"}), 1);
      longer.add(std::move(stage));
    } catch (const Error&) {
      continue;
    }
    const int64_t elements = element_count(longer.input().shape);
    if (elements == 0 || elements > 5000) continue;
    chain = std::move(longer);
    return;
  }
}

Spec draw_from_patterns(Draw& draw, const std::vector<Pattern>& patterns,
                        Chain (*start)(Draw&, Shape)) {
  std::vector<const Pattern*> tickets;
  for (const Pattern& pattern : patterns) tickets.insert(tickets.end(), pattern.weight, &pattern);
  const Pattern& pattern = *draw.pick(tickets);
  while (true) {
    Chain chain = start(draw, pattern.draw_shape(draw));
    for (const Step& step : pattern.steps) {
      if (draw.percent(step.percent)) add_step(draw, step, &step == &pattern.steps.back(), chain);
    }
    Spec spec = chain.spec();
    if (spec.stages.size() < 2) continue;
    if (!pattern.is_quantized) return with_drawn_reader(draw, std::move(spec));
    spec.common.set("qdq", draw.pick({"int8", "uint8"}));
    spec.common.set("int32_bias", 1);
    return spec;
  }
}

}  // namespace

Spec draw_onnx_pattern(Draw& draw) {
  return draw_from_patterns(draw, onnx_patterns(), start_chain);
}

Spec draw_tflite_pattern(Draw& draw) {
  return with_drawn_io(draw, draw_from_patterns(draw, tflite_patterns(), start_tflite_chain));
}

}  // namespace opdiff::fusion

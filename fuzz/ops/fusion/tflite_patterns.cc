// The chains that delegates merge: padding and limits into a layer, and arithmetic beside it.

#include "fuzz/ops/fusion/pattern.h"
#include "fuzz/ops/patterns.h"
#include "fuzz/ops/transpose/transpose.h"

namespace opdiff::fusion {
namespace {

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

}  // namespace

Spec draw_tflite_pattern(Draw& draw) {
  return with_drawn_io(draw, draw_from_patterns(draw, tflite_patterns(), start_tflite_chain));
}

}  // namespace opdiff::fusion

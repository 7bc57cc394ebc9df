#include "fuzz/ops/recurrent/recurrent.h"

namespace opdiff {
namespace {

using enum ElementType;

void draw_lstm_operands(Draw& draw, ElementType type, Stage& stage) {
  const std::string form = stage.text("operator");
  const int64_t hidden = stage.integer("hidden");
  stage.set_flag("cifg", draw.feature());
  stage.set_flag("peepholes", draw.feature());
  stage.set_flag("layer_norm", form != "bidirectional" && draw.feature());
  if (!draw.feature())
    return stage.set_flag("diagonal", type == kFloat32 && form.empty() && draw.rare_feature());
  stage.set("projection", 1);
  stage.set("width",
            draw.percent(25)
                ? hidden
                : draw.between(1, type == kInt8 && stage.has("peepholes") ? hidden : hidden + 2));
  stage.set_flag("projection_bias", draw.percent(50));
  if (draw.feature()) stage.set("proj_clip", draw.pick({0.1F, 0.25F, 0.6F}));
}

void draw_lstm_form(Draw& draw, ElementType type, Stage& stage) {
  const std::string form = stage.text("operator");
  if (type == kFloat32 && draw.percent(30)) {
    stage.set("hybrid", 1);
    stage.set_flag("asymmetric_quantize_inputs", draw.percent(60));
  }
  if (type != kFloat32 && draw.feature()) stage.set("cell_power", draw.between(-15, -9));
  stage.set_flag("time_major", form != "cell" && draw.percent(40));
  stage.set_flag("backwards", form.empty() && draw.rare_feature());
  if (form != "bidirectional") return;
  stage.set_flag("merge_outputs", draw.percent(50));
  if (draw.feature()) stage.set("auxiliary", draw.pick({"weights", "crossed"}));
}

}  // namespace

Stage draw_tflite_lstm(Draw& draw, const StageInput& input, int64_t hidden) {
  const ElementType type = input.type;
  Stage stage("tfl.lstm");
  stage.set("hidden", hidden);
  stage.set_flag("bias", draw.percent(75));
  if (draw.rare_feature()) stage.set("gain", draw.pick({0.25F, 3.0F, 8.0F}));
  const int64_t roll = input.plain || type == kInt16 ? 99 : draw.below(100);
  if (type == kUint8 || (type == kFloat32 && roll < 4)) {
    stage.set("operator", "basic");
    return stage;
  }
  if (roll < 14) stage.set("operator", "cell");
  if (roll >= 14 && roll < 34 && type == kFloat32) stage.set("operator", "bidirectional");
  draw_lstm_form(draw, type, stage);
  if (draw.feature()) stage.set("cell_clip", draw.pick({10.0F, 0.25F, 0.5F, 1.3F}));
  if (input.plain || type == kInt16) return stage;
  if (draw.percent(60)) draw_lstm_operands(draw, type, stage);
  // Over many steps, an unbounded activation overflows.
  if (type == kFloat32 && input.shape[0] <= 4 && draw.feature())
    stage.set("fused_activation_function", draw.pick({"NONE", "RELU", "RELU_N1_TO_1", "RELU6"}));
  return stage;
}

Stage draw_tflite_gru(Draw& draw, const StageInput& input, int64_t hidden) {
  Stage stage("tfl.gru");
  stage.set("hidden", hidden);
  stage.set_flag("bias", draw.percent(70));
  stage.set_flag("h0", draw.percent(60));
  stage.set_flag("reset_after", draw.percent(65));
  stage.set_flag("time_major", draw.percent(40));
  stage.set_flag("per_channel", input.type == kInt8 && draw.percent(40));
  if (input.type == kFloat32 && draw.percent(60))
    stage.set("form", draw.pick({"while", "while", "static_while"}));
  if (draw.feature()) stage.set("split", draw.pick({"split_v", "strided_slice"}));
  if (draw.rare_feature()) stage.set("layers", draw.between(2, 3));
  if (stage.has("h0") && draw.feature()) stage.set("state", "stacked");
  if (!input.plain && draw.rare_feature()) stage.set("outputs", draw.pick({"y", "h"}));
  if (draw.rare_feature()) stage.set("gain", draw.pick({0.25F, 3.0F}));
  return stage;
}

}  // namespace opdiff

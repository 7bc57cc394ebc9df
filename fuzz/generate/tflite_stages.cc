#include "fuzz/generate/stages.h"

namespace opdiff {
namespace {

using enum ElementType;

void draw_flag(Stage& stage, std::string_view key, bool is_set) {
  if (is_set) stage.set(key, 1);
}

void draw_lstm_operands(Draw& draw, ElementType type, Stage& stage) {
  const std::string form = stage.text("operator");
  const int64_t hidden = stage.integer("hidden");
  draw_flag(stage, "cifg", draw.feature());
  draw_flag(stage, "peepholes", draw.feature());
  draw_flag(stage, "layer_norm", form != "bidirectional" && draw.feature());
  if (!draw.feature())
    return draw_flag(stage, "diagonal", type == kFloat32 && form.empty() && draw.rare_feature());
  stage.set("projection", 1);
  stage.set("width",
            draw.percent(25)
                ? hidden
                : draw.between(1, type == kInt8 && stage.has("peepholes") ? hidden : hidden + 2));
  draw_flag(stage, "projection_bias", draw.percent(50));
  if (draw.feature()) stage.set("proj_clip", draw.pick({0.1F, 0.25F, 0.6F}));
}

void draw_lstm_form(Draw& draw, ElementType type, Stage& stage) {
  const std::string form = stage.text("operator");
  if (type == kFloat32 && draw.percent(30)) {
    stage.set("hybrid", 1);
    draw_flag(stage, "asymmetric_quantize_inputs", draw.percent(60));
  }
  if (type != kFloat32 && draw.feature()) stage.set("cell_power", draw.between(-15, -9));
  draw_flag(stage, "time_major", form != "cell" && draw.percent(40));
  draw_flag(stage, "backwards", form.empty() && draw.rare_feature());
  if (form != "bidirectional") return;
  draw_flag(stage, "merge_outputs", draw.percent(50));
  if (draw.feature()) stage.set("auxiliary", draw.pick({"weights", "crossed"}));
}

// One entry of a STRIDED_SLICE, for an axis of this length.
void draw_entry(Draw& draw, int64_t length, bool plain, std::array<Ints, 3>& lists,
                std::array<int64_t, 5>& masks) {
  const int64_t bit = int64_t{1} << lists[0].size();
  SliceRange range = draw_range(draw, length, draw.percent(60), true, plain);
  // The kernels add and subtract these in 32 bits.
  for (int64_t* value : {&range.start, &range.end, &range.step})
    *value = std::clamp<int64_t>(*value, -(1 << 29), 1 << 29);
  if (length > 0 && draw.percent(12)) {
    const int64_t place = draw.between(-length, length - 1);
    range = {place, place + 1, 1};
    masks[4] |= bit;
  } else {
    for (const size_t side : {0, 1}) masks.at(side) |= draw.percent(25) ? bit : 0;
  }
  lists[0].push_back(range.start);
  lists[1].push_back(range.end);
  lists[2].push_back(range.step);
}

Stage draw_strided_slice(Draw& draw, const StageInput& setting) {
  const int64_t rank = std::ssize(setting.shape);
  // The converter writes one entry for each axis, and mostly resolves the other forms.
  const int64_t roll = setting.plain ? 99 : draw.below(100);
  const int64_t special = draw.below(rank);
  std::array<Ints, 3> lists;
  std::array<int64_t, 5> masks{};  // in the order of kMaskKeys
  const auto add_marker = [&](size_t mask) {
    masks.at(mask) |= int64_t{1} << lists[0].size();
    for (size_t k = 0; k < lists.size(); ++k) lists.at(k).push_back(k == 2 ? 1 : 0);
  };
  for (int64_t axis = 0; axis < (roll >= 8 && roll < 12 ? special + 1 : rank); ++axis) {
    if (axis == special && roll >= 4 && roll < 8 && rank < 5) add_marker(3);
    if (axis == special && roll < 4) {
      add_marker(2);
      axis += draw.below(rank - axis);
    } else {
      draw_entry(draw, setting.shape[axis], setting.plain, lists, masks);
    }
  }
  Stage stage("tfl.strided_slice");
  stage.set("begin", lists[0]);
  stage.set("end", lists[1]);
  if (std::ranges::count(lists[2], 1) < std::ssize(lists[2])) stage.set("strides", lists[2]);
  for (size_t k = 0; k < masks.size(); ++k) {
    if (masks.at(k) != 0) stage.set(kMaskKeys.at(k), masks.at(k));
  }
  return stage;
}

int64_t draw_size(Draw& draw, int64_t length) {
  const int64_t roll = draw.below(100);
  if (roll < 35) return length * draw.pick({2, 2, 2, 3, 4, 8});
  if (roll < 50) return roll < 42 ? length : std::max<int64_t>(length / 2, 1);
  return roll < 92 ? draw.between(1, 2 * length + 3) : draw.length();
}

}  // namespace

Stage draw_tflite_lstm(Draw& draw, const StageInput& setting, int64_t hidden) {
  const ElementType type = setting.type;
  Stage stage("tfl.lstm");
  stage.set("hidden", hidden);
  draw_flag(stage, "bias", draw.percent(75));
  if (draw.rare_feature()) stage.set("gain", draw.pick({0.25F, 3.0F, 8.0F}));
  const int64_t roll = setting.plain || type == kInt16 ? 99 : draw.below(100);
  if (type == kUint8 || (type == kFloat32 && roll < 4)) {
    stage.set("operator", "basic");
    return stage;
  }
  if (roll < 14) stage.set("operator", "cell");
  if (roll >= 14 && roll < 34 && type == kFloat32) stage.set("operator", "bidirectional");
  draw_lstm_form(draw, type, stage);
  if (draw.feature()) stage.set("cell_clip", draw.pick({10.0F, 0.25F, 0.5F, 1.3F}));
  if (setting.plain || type == kInt16) return stage;
  if (draw.percent(60)) draw_lstm_operands(draw, type, stage);
  // Over many steps, an unbounded activation overflows.
  if (type == kFloat32 && setting.shape[0] <= 4 && draw.feature())
    stage.set("fused_activation_function", draw.pick({"NONE", "RELU", "RELU_N1_TO_1", "RELU6"}));
  return stage;
}

Stage draw_tflite_gru(Draw& draw, const StageInput& setting, int64_t hidden) {
  Stage stage("tfl.gru");
  stage.set("hidden", hidden);
  draw_flag(stage, "bias", draw.percent(70));
  draw_flag(stage, "h0", draw.percent(60));
  draw_flag(stage, "reset_after", draw.percent(65));
  draw_flag(stage, "time_major", draw.percent(40));
  draw_flag(stage, "per_channel", setting.type == kInt8 && draw.percent(40));
  if (setting.type == kFloat32 && draw.percent(60))
    stage.set("form", draw.pick({"while", "while", "static_while"}));
  if (draw.feature()) stage.set("split", draw.pick({"split_v", "strided_slice"}));
  if (draw.rare_feature()) stage.set("layers", draw.between(2, 3));
  if (stage.has("h0") && draw.feature()) stage.set("state", "stacked");
  if (!setting.plain && draw.rare_feature()) stage.set("outputs", draw.pick({"y", "h"}));
  if (draw.rare_feature()) stage.set("gain", draw.pick({0.25F, 3.0F}));
  return stage;
}

Stage draw_tflite_slice(Draw& draw, const StageInput& setting) {
  const int64_t roll = draw.below(100);
  if (roll < 55) return draw_strided_slice(draw, setting);
  const bool has_offset = roll < 57 && !setting.plain;
  Ints begin;
  Ints size;
  for (const int64_t length : setting.shape) {
    begin.push_back(draw.percent(40) || length == 0 ? 0 : draw.below(length));
    const int64_t rest = length - begin.back();
    const bool is_empty = rest == 0 || (!setting.plain && draw.percent(1));
    size.push_back(is_empty                         ? 0
                   : !draw.percent(40)              ? draw.between(1, rest)
                   : has_offset || draw.percent(60) ? rest
                                                    : -1);
  }
  Stage stage(has_offset ? "tfl.strided_slice" : "tfl.slice");
  stage.set("begin", begin);
  stage.set(has_offset ? "end" : "size", size);
  draw_flag(stage, "offset", has_offset);
  if (!has_offset && !setting.plain && draw.rare_feature()) stage.set("index", "int64");
  return stage;
}

Stage draw_tflite_resize(Draw& draw, const StageInput& setting) {
  const bool nearest = draw.percent(45);
  Stage stage(nearest ? "tfl.resize_nearest" : "tfl.resize_bilinear");
  Shape size{draw_size(draw, setting.shape[1]), draw_size(draw, setting.shape[2])};
  // Kernels have paths of their own for one whole factor on both axes.
  if (size[0] % setting.shape[1] == 0 && draw.percent(50))
    size[1] = size[0] / setting.shape[1] * setting.shape[2];
  draw.limit(size, std::max<int64_t>(12000 / (setting.shape[0] * setting.shape[3]), 1));
  stage.set("size", size);
  const int64_t roll = draw.below(100);
  draw_flag(stage, "half_pixel_centers", roll < 45);
  draw_flag(stage, "align_corners", roll >= 75 || (nearest && roll < 5));
  return stage;
}

Stage draw_tflite_neighbour(Draw& draw, const StageInput& setting) {
  const int64_t roll = draw.below(100);
  if (roll < 25)
    return Stage(draw.pick(
        {"tfl.logistic", "tfl.tanh", setting.type == kInt8 ? "tfl.quantize" : "tfl.tanh"}));
  const bool is_product = roll < 60 && setting.shape.size() >= 2;
  Stage stage(is_product ? "tfl.fully_connected" : draw.pick({"tfl.add", "tfl.sub", "tfl.mul"}));
  if (is_product) stage.set("n", draw.between(1, 9));
  draw_flag(stage, is_product ? "bias" : "broadcast", draw.percent(60));
  draw_flag(stage, "per_channel", is_product && setting.type == kInt8 && draw.percent(40));
  if (draw.percent(20))
    stage.set("fused_activation_function", draw.pick({"RELU", "RELU6", "RELU_N1_TO_1"}));
  return stage;
}

}  // namespace opdiff

#include "fuzz/generate/chain.h"

namespace opdiff {
namespace {

using enum ElementType;

constexpr int kNoOpset = 0;

Stage draw_tflite_of(Draw& draw, std::string_view family, const StageInput& setting) {
  if (family == "resize") return draw_tflite_resize(draw, setting);
  if (family == "slice") return draw_tflite_slice(draw, setting);
  Stage stage = draw_transpose(draw, setting);
  stage.op = "tfl.transpose";
  return stage;
}

Stage draw_layer(Draw& draw, std::string_view family, const StageInput& setting, int64_t hidden) {
  return family == "gru" ? draw_tflite_gru(draw, setting, hidden)
                         : draw_tflite_lstm(draw, setting, hidden);
}

Spec layer_case(Draw& draw, std::string_view family) {
  const bool is_gru = family == "gru";
  const ElementType type = draw.percent(42)             ? kFloat32
                           : is_gru || draw.percent(78) ? kInt8
                                                        : draw.pick({kInt16, kInt16, kUint8});
  Shape sizes = draw.shape(3, is_gru ? 300 : 2000);  // steps, batch and hidden
  if (is_gru) sizes[0] = std::min<int64_t>(sizes[0], draw.between(1, 6));
  Chain chain(type, kNoOpset, {sizes[0], sizes[1], draw.length()}, false);
  Spec spec = chain.end_with(draw_layer(draw, family, chain.setting(), sizes[2]));
  if (spec.stages[0].is_one_step()) spec.stages[0].erase("t");
  if (draw.percent(type == kInt16 ? 80 : type == kFloat32 ? 12 : 40)) {
    spec.common.set("values", type != kFloat32 && draw.percent(85)
                                  ? "large"
                                  : draw.pick({"positive", "grid", "sparse"}));
  }
  return spec;
}

Spec tensor_case(Draw& draw, std::string_view family) {
  const bool resizes = family == "resize";
  const ElementType type = draw.percent(65) ? draw.pick({kFloat32, kInt8})
                           : resizes || draw.percent(60)
                               ? draw.pick({kUint8, kInt16})
                               : draw.pick({kInt32, kInt32, kInt64, kBool});
  const int64_t rank = resizes ? 4
                       : family == "slice"
                           ? draw.pick({1, 2, 2, 3, 3, 3, 4, 4, 4, 5})
                           : draw.pick({1, 2, 2, 2, 3, 3, 3, 4, 4, 4, 4, 5, 5, 6, 7});
  Shape shape = draw.shape(rank, resizes ? 1500 : 10000);
  if (resizes && draw.percent(70)) shape[0] = 1;
  if (!resizes && draw.percent(2)) shape[draw.below(rank)] = 0;
  Chain chain(type, kNoOpset, shape, false);
  Spec spec = chain.end_with(draw_tflite_of(draw, family, chain.setting()));
  const bool copies = spec.stages[0].op != "tfl.resize_bilinear";
  if (draw.percent(45))
    spec.common.set("values", draw.pick({"large", "large", "count", copies ? "special" : "grid"}));
  return spec;
}

Chain start_tflite(Draw& draw, Shape shape) {
  return {draw.percent(60) ? kInt8 : kFloat32, kNoOpset, std::move(shape), true};
}

// Keras's classifier: layers, the last step, and a head.
Spec classifier(Draw& draw, std::string_view family) {
  Chain chain = start_tflite(draw, {draw.between(1, 5), draw.between(1, 3), draw.between(1, 9)});
  if (draw.percent(20)) chain.add(draw_tflite_of(draw, "transpose", chain.setting()));
  for (int64_t left = draw.between(1, 2); left > 0; --left)
    chain.add(draw_layer(draw, family, chain.setting(), draw.between(1, 12)));
  if (draw.percent(70)) {
    Stage last("tfl.strided_slice");
    last.set("begin", Ints{0, -1, 0});
    last.set("end", Ints{0, 0, 0});
    for (const char* mask : {"begin_mask", "end_mask"}) last.set(mask, 5);
    last.set("shrink_axis_mask", 2);
    chain.add(last);
  }
  return chain.end_with(draw_tflite_neighbour(draw, chain.setting()));
}

// YOLO's neck: twice the size, joined with the finer level, and then a head.
Spec yolo_neck(Draw& draw) {
  Chain chain = start_tflite(draw, {1, draw.between(1, 6), draw.between(1, 6), draw.between(1, 9)});
  for (int64_t left = draw.between(1, 2); left > 0; --left) {
    if (draw.percent(50)) chain.add(Stage("tfl.logistic"));
    Stage resize(draw.percent(70) ? "tfl.resize_nearest" : "tfl.resize_bilinear");
    resize.set("size", Ints{2 * chain.setting().shape[1], 2 * chain.setting().shape[2]});
    if (draw.percent(75)) resize.set("half_pixel_centers", 1);
    chain.add(resize);
    Stage concat("tfl.concat");
    concat.set("axis", 3);
    chain.add(concat);
  }
  if (draw.percent(50)) chain.add(draw_tflite_of(draw, "transpose", chain.setting()));
  return draw.percent(50) ? chain.end_with(draw_tflite_slice(draw, chain.setting())) : chain.spec();
}

Spec among_arithmetic(Draw& draw, std::string_view family) {
  Chain chain = start_tflite(draw, draw.shape(family == "resize" ? 4 : draw.between(2, 4), 400));
  const int64_t length = draw.between(2, 4);
  const int64_t own_place = family == "resize" ? 0 : draw.below(2);
  for (int64_t place = 0; place < length; ++place) {
    if (chain.rank() == 0 || element_count(chain.setting().shape) == 0) break;
    Stage stage =
        place == own_place ? draw_tflite_of(draw, family, chain.setting())
        : draw.percent(65)
            ? draw_tflite_neighbour(draw, chain.setting())
            : draw_tflite_of(draw, family == "slice" ? "slice" : "transpose", chain.setting());
    if (place + 1 < length && draw.percent(25)) stage.set(draw.pick({"keep", "branch"}), 1);
    chain.add(stage);
  }
  return chain.spec();
}

}  // namespace

Spec draw_tflite_single(Draw& draw, std::string_view family) {
  return is_recurrent(family) ? layer_case(draw, family) : tensor_case(draw, family);
}

Spec draw_tflite_pattern(Draw& draw, std::string_view family) {
  Spec spec = is_recurrent(family)                     ? classifier(draw, family)
              : family == "resize" && draw.percent(55) ? yolo_neck(draw)
                                                       : among_arithmetic(draw, family);
  if (spec.type() == kInt8 && draw.percent(25)) spec.common.set("io", "float32");
  return spec;
}

void draw_tflite_form(Draw& draw, Spec& spec) {
  const bool recurrent = is_recurrent(spec.family());
  const bool rescales = spec.type() != kFloat32 && (recurrent || spec.stages.size() > 1);
  if (rescales && draw.percent(45))
    spec.common.set("quantization",
                    draw.pick({"symmetric", "powers", "powers", "tight", "wide", "lopsided"}));
  if (spec.family() != "gru" && draw.percent(8)) spec.common.set("params", "input");
  if (!recurrent && draw.percent(6)) spec.common.set("dynamic", 1);
  if (draw.percent(spec.common.has("dynamic") ? 60 : spec.family() == "lstm" ? 35 : 8))
    spec.common.set("calls", draw.pick({2, 2, 2, 3, 4}));
  spec.common.set("seed", draw.below(1000));
}

}  // namespace opdiff

#include "fuzz/ops/patterns.h"
#include "fuzz/ops/resize/resize.h"
#include "fuzz/ops/slice/slice.h"
#include "fuzz/ops/transpose/transpose.h"
#include "reference_ops/ops/transpose/transpose.h"

namespace opdiff {
namespace {

using enum ElementType;

Spec draw_resize_case(Draw& draw) {
  const int64_t roll = draw.below(100);
  ElementType type = roll < 68   ? kFloat32
                     : roll < 93 ? draw.pick({kUint8, kInt8, kInt8, kInt32, kFloat16, kFloat64})
                                 : draw.type_up_to(kBfloat16);
  const int opset = draw.opset(transpose_opset_for(type));
  if (opset < 7) type = kFloat32;
  const int64_t rank =
      opset < 7 || draw.is_realistic() ? 4 : draw.pick({1, 2, 2, 3, 4, 4, 4, 4, 4, 4, 5});
  Shape shape = draw.shape(rank, type == kFloat64 ? 60 : 1500);
  // Batch and channels are mostly few, which leaves room for the resized axes.
  for (int64_t axis = 0; axis + 2 < rank; ++axis) {
    if (draw.percent(60)) shape[axis] = std::min<int64_t>(shape[axis], draw.between(1, 2));
  }
  if (type != kFloat64 && draw.percent(2)) {
    draw.limit(shape, 3);
    shape[rank - 1 - draw.below(std::min<int64_t>(rank, 2))] = draw.pick({520, 1030, 2100});
  }
  if (draw.percent(2)) shape[0] = 0;
  Chain chain(type, opset, shape, draw.is_realistic());
  Spec spec = chain.end_with(opset < 10 ? draw_upsample(draw, chain.input())
                                        : draw_resize(draw, chain.input()));
  const bool copies = spec.stages[0].text("mode", "nearest") == "nearest";
  if (draw.feature()) {
    spec.common.set(
        "values", draw.pick({"positive", "grid", "sparse", "large", copies ? "special" : "count"}));
  }
  return spec;
}

Spec draw_tflite_resize_case(Draw& draw) {
  const ElementType type =
      draw.percent(65) ? draw.pick({kFloat32, kInt8}) : draw.pick({kUint8, kInt16});
  Shape shape = draw.shape(4, 1500);
  if (draw.percent(70)) shape[0] = 1;
  Chain chain(type, kNoOpset, shape, false);
  Spec spec = chain.end_with(draw_tflite_resize(draw, chain.input()));
  const bool copies = spec.stages[0].op == "tfl.resize_nearest";
  if (draw.percent(45))
    spec.common.set("values", draw.pick({"large", "large", "count", copies ? "special" : "grid"}));
  return spec;
}

// A feature pyramid: an image at twice its size, joined with the finer level.
Spec feature_pyramid(Draw& draw) {
  Chain chain = start_chain(draw, {1, draw.between(1, 9), draw.between(1, 6), draw.between(1, 6)});
  for (int64_t left = draw.between(1, 2); left > 0; --left) {
    Stage resize("resize");
    resize.set("scales", Floats{1, 1, 2, 2});
    resize.set("coordinate_transformation_mode", "asymmetric");
    resize.set("nearest_mode", "floor");
    chain.add(draw.percent(65) ? resize : draw_resize(draw, chain.input()));
    Stage concat("concat");
    concat.set("axis", 1);
    chain.add(concat);
  }
  if (draw.percent(50)) chain.add(transpose_stage({0, 2, 3, 1}));
  return draw.percent(50) ? chain.end_with(draw_slice(draw, chain.input())) : chain.spec();
}

// YOLO's neck: twice the size, joined with the finer level, and then a head.
Spec yolo_neck(Draw& draw) {
  Chain chain =
      start_tflite_chain(draw, {1, draw.between(1, 6), draw.between(1, 6), draw.between(1, 9)});
  for (int64_t left = draw.between(1, 2); left > 0; --left) {
    if (draw.percent(50)) chain.add(Stage("tfl.logistic"));
    Stage resize(draw.percent(70) ? "tfl.resize_nearest" : "tfl.resize_bilinear");
    resize.set("size", Ints{2 * chain.input().shape[1], 2 * chain.input().shape[2]});
    if (draw.percent(75)) resize.set("half_pixel_centers", 1);
    chain.add(resize);
    Stage concat("tfl.concat");
    concat.set("axis", 3);
    chain.add(concat);
  }
  if (draw.percent(50)) chain.add(draw_tflite_transpose(draw, chain.input()));
  return draw.percent(50) ? chain.end_with(draw_tflite_slice(draw, chain.input())) : chain.spec();
}

Spec draw_resize_pattern(Draw& draw) {
  const PatternSubject subject{.draw = draw_resize, .takes_images = true};
  if (draw.percent(10)) return draw_siblings(draw, start_chain_for(draw, subject), draw_resize);
  const int64_t roll = draw.below(100);
  if (roll >= 70) return feature_pyramid(draw);
  return roll < 45 ? draw_sandwich(draw, subject) : draw_mixed_chain(draw, subject);
}

Spec draw_tflite_resize_pattern(Draw& draw) {
  return draw.percent(55)
             ? with_drawn_io(draw, yolo_neck(draw))
             : draw_tflite_mixed_chain(draw, {.draw = draw_tflite_resize, .takes_images = true});
}

// NPUs resize only images, and have other kernels for interpolating than for the nearest pixel.
bool is_plain_resize(const Feature& feature, const Stage& stage, bool for_npus) {
  if (!for_npus) return true;
  const bool should_interpolate =
      feature.key == "coordinate_transformation_mode" && feature.value != "tf_half_pixel_for_nn";
  return stage.ints("shape").size() == 4 &&
         (feature.key == "antialias" || stage.text("antialias") != "1") &&
         (!should_interpolate || stage.text("mode") == "linear");
}

}  // namespace

Family resize_family() {
  return {.name = "resize",
          .core_rank = 4,
          .weight = 13,
          .pattern_percent = 15,
          .onnx = onnx_generator(draw_resize_case, draw_resize_pattern),
          .tflite = tflite_generator(draw_tflite_resize_case, draw_tflite_resize_pattern),
          .is_plain = is_plain_resize};
}

}  // namespace opdiff

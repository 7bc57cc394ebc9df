#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "fuzz/ops/resize/resize.h"
#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

constexpr int64_t kMaxOutputElements = 12000;

// Mostly the axes that backends have kernels for: the last two, or the middle two of four.
Ints draw_resized_axes(Draw& draw, const StageInput& input) {
  const int64_t rank = std::ssize(input.shape);
  const int64_t roll = input.plain ? 0 : draw.below(100);
  if (roll >= 88) return draw.some_axes(rank);
  if (roll >= 76 && rank == 4) return {1, 2};
  const int64_t count = std::min<int64_t>(rank, rank == 5 ? 3 : roll >= 68 ? 1 : 2);
  Ints axes = iota(count);
  for (int64_t& axis : axes) axis += rank - count;
  return axes;
}

float draw_scale(Draw& draw, int64_t length, bool may_grow) {
  const auto in = static_cast<float>(std::max<int64_t>(length, 1));
  const int64_t roll = draw.below(100);
  float scale = 1;
  if (roll < 40) {
    scale = draw.pick({2.0F, 2.0F, 0.5F, 0.5F, 1.5F, 3.0F, 4.0F, 0.25F, 0.75F});
  } else if (roll < 65) {
    scale = static_cast<float>(draw.between(3, 27)) / 10;
  } else if (roll < 88) {
    scale = static_cast<float>(draw.between(1, 2 * length + 3)) / in;  // as tf2onnx writes a size
  } else if (roll < 95) {
    scale = 1 + 0.5F / in;  // too little to change the length
  }
  if (scale * in < 1 && draw.percent(92)) scale = 1.5F / in;
  return may_grow ? scale : std::min(scale, 1.0F);
}

// One for each axis of the input.
Floats draw_scales(Draw& draw, const StageInput& input, const Ints& resized) {
  Floats scales(input.shape.size(), 1);
  auto elements = static_cast<double>(element_count(input.shape));
  for (const int64_t axis : resized) {
    scales[axis] = draw_scale(draw, input.shape[axis], elements * 3 <= kMaxOutputElements);
    elements *= scales[axis];
  }
  return scales;
}

Ints sizes_for(Draw& draw, const StageInput& input, const Ints& listed, const Floats& scales) {
  Ints sizes;
  for (const int64_t axis : listed) {
    const int64_t in = input.shape[axis];
    const int64_t out = std::max<int64_t>(1, std::lround(static_cast<double>(in) * scales[axis]));
    sizes.push_back(in == 0 ? 0 : scales[axis] != 1 && draw.percent(8) ? 1 : out);
  }
  return sizes;
}

// A policy rounds length x scale. At a tie, float arithmetic may rightly land on either side,
// unless the scale is exact. Nor may it make the output huge, or empty.
bool suits_policy(const Shape& shape, const Ints& listed, const Ints& sizes, bool not_larger) {
  int64_t out = sizes[0];
  int64_t in = shape[listed[0]];
  for (size_t i = 1; i < listed.size(); ++i) {
    if ((sizes[i] * in < out * shape[listed[i]]) == not_larger) {
      out = sizes[i];
      in = shape[listed[i]];
    }
  }
  if (in == 0) return false;
  const bool exact = std::has_single_bit(static_cast<uint64_t>(in / std::gcd(in, out)));
  auto elements = static_cast<double>(element_count(shape));
  for (const int64_t axis : listed) {
    const int64_t twice = 2 * shape[axis] * out;
    if (twice < in || (!exact && twice % (2 * in) == in)) return false;
    elements *= static_cast<double>(out) / static_cast<double>(in);
  }
  return elements <= kMaxOutputElements;
}

void draw_extent(Draw& draw, const StageInput& input, const Ints& resized, const Ints& listed,
                 Stage& stage) {
  const Floats scales = draw_scales(draw, input, resized);
  if (input.opset < 11 || draw.percent(50)) {
    Floats written;
    for (const int64_t axis : listed) written.push_back(scales[axis]);
    stage.set("scales", written);
    return;
  }
  const Ints sizes = sizes_for(draw, input, listed, scales);
  stage.set("sizes", sizes);
  if (input.opset < 18 || input.plain || !draw.percent(stage.has("axes") ? 55 : 15)) return;
  const std::string policy =
      draw.pick({"stretch", "not_larger", "not_larger", "not_smaller", "not_smaller"});
  if (policy == "stretch" || suits_policy(input.shape, listed, sizes, policy == "not_larger")) {
    stage.set("keep_aspect_ratio_policy", policy);
  }
}

void draw_crop(Draw& draw, const StageInput& input, const Ints& resized, const Ints& listed,
               Stage& stage) {
  Floats roi(listed.size(), 0);
  roi.resize(2 * listed.size(), 1);
  for (size_t i = 0; i < listed.size(); ++i) {
    if (!contains(resized, listed[i]) || draw.percent(15)) continue;
    roi[i] = draw.pick({0.0F, 0.25F, 0.25F, 0.1F, 0.4F, -0.25F, -0.3F});
    roi[listed.size() + i] = draw.pick({1.0F, 0.5F, 0.75F, 0.6F, 0.9F, 1.25F, 1.7F});
    if (draw.percent(10)) std::swap(roi[i], roi[listed.size() + i]);
  }
  stage.set("roi", roi);
  if (draw.percent(8)) stage.set("roi_type", draw.pick({"float16", "float64"}));
  if (!draw.percent(65)) return;
  const TypeInfo& type = info(input.type);
  stage.set("extrapolation_value", type.round(draw.pick({0.0F, 10.0F, 7.0F, -3.5F})));
}

void draw_coordinates(Draw& draw, const StageInput& input, bool nearest, Stage& stage) {
  std::vector<std::string_view> modes{"half_pixel", "pytorch_half_pixel", "align_corners",
                                      "asymmetric"};
  if (!input.plain && info(input.type).kind != TypeKind::kComplex) {
    append(modes, {"tf_crop_and_resize", "tf_crop_and_resize"});
  }
  if (!input.plain && input.opset >= 19) modes.emplace_back("half_pixel_symmetric");
  if (nearest && input.opset < 13) modes.emplace_back("tf_half_pixel_for_nn");
  stage.set("coordinate_transformation_mode", draw.pick(modes));
}

// Exporters also write attributes that their mode does not use.
void draw_filter(Draw& draw, const StageInput& input, std::string_view mode, Stage& stage) {
  if (draw.percent(mode == "nearest" ? 65 : 8)) {
    stage.set("nearest_mode",
              draw.pick({"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"}));
  }
  if (draw.percent(mode == "cubic" ? 45 : 5))
    stage.set("cubic_coeff_a", draw.pick({-0.75F, -0.5F, -0.5F, -1.0F}));
  if (input.plain) return;
  if (input.opset >= 18 && draw.feature()) {
    stage.set("antialias", mode != "nearest" && draw.percent(85) ? 1 : 0);
  }
  if (draw.feature()) {
    const bool allowed = mode == "cubic" || stage.text("antialias") == "1";
    stage.set("exclude_outside", allowed && draw.percent(85) ? 1 : 0);
  }
}

std::string_view draw_mode(Draw& draw, const StageInput& input, Stage& stage) {
  const TypeInfo& type = info(input.type);
  std::string_view mode = draw.pick({"nearest", "linear", input.opset >= 11 ? "cubic" : "linear"});
  if (!type.is_float() && !type.is_integer()) mode = "nearest";
  if (mode != "nearest" || draw.percent(50)) stage.set("mode", mode);
  return mode;
}

int64_t draw_size(Draw& draw, int64_t length) {
  const int64_t roll = draw.below(100);
  if (roll < 35) return length * draw.pick({2, 2, 2, 3, 4, 8});
  if (roll < 50) return roll < 42 ? length : std::max<int64_t>(length / 2, 1);
  return roll < 92 ? draw.between(1, 2 * length + 3) : draw.length();
}

}  // namespace

Stage draw_resize(Draw& draw, const StageInput& input) {
  const int64_t rank = std::ssize(input.shape);
  Stage stage("resize");
  const std::string_view mode = draw_mode(draw, input, stage);
  const Ints resized = draw_resized_axes(draw, input);
  Ints listed = iota(rank);
  if (input.opset >= 18 && draw.percent(input.plain ? 20 : 40)) {
    listed = resized;
    if (draw.percent(30)) std::ranges::reverse(listed);
    Ints written = listed;
    const int64_t shift = draw.percent(35) ? rank : 0;
    for (int64_t& axis : written) axis -= shift;
    stage.set("axes", written);
  }
  draw_extent(draw, input, resized, listed, stage);
  if (input.opset < 11) return stage;
  draw_filter(draw, input, mode, stage);
  if (draw.percent(70)) draw_coordinates(draw, input, mode == "nearest", stage);
  if (stage.text("coordinate_transformation_mode") == "tf_crop_and_resize" || draw.percent(2)) {
    draw_crop(draw, input, resized, listed, stage);
  } else if (input.opset >= 13 && draw.rare_feature()) {
    stage.set("empty_roi", 1);
  }
  return stage;
}

Stage draw_upsample(Draw& draw, const StageInput& input) {
  Stage stage("upsample");
  draw_mode(draw, input, stage);
  Floats scales =
      draw_scales(draw, input, input.opset < 7 ? Ints{2, 3} : draw_resized_axes(draw, input));
  for (float& scale : scales) {
    if (scale < 1) scale += 1;
  }
  stage.set("scales", scales);
  return stage;
}

Stage draw_tflite_resize(Draw& draw, const StageInput& input) {
  const bool nearest = draw.percent(45);
  Stage stage(nearest ? "tfl.resize_nearest" : "tfl.resize_bilinear");
  Shape size{draw_size(draw, input.shape[1]), draw_size(draw, input.shape[2])};
  // Kernels have paths of their own for one whole factor on both axes.
  if (size[0] % input.shape[1] == 0 && draw.percent(50))
    size[1] = size[0] / input.shape[1] * input.shape[2];
  draw.limit(size, std::max<int64_t>(12000 / (input.shape[0] * input.shape[3]), 1));
  stage.set("size", size);
  const int64_t roll = draw.below(100);
  stage.set_flag("half_pixel_centers", roll < 45);
  stage.set_flag("align_corners", roll >= 75 || (nearest && roll < 5));
  return stage;
}

}  // namespace opdiff

#include "fuzz/ops/resize/resize.h"
#include "fuzz/shrink/axes.h"
#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

// Whether a sample lies halfway between two pixels.
bool has_tie(const Shape& in, const Shape& out, bool corners) {
  for (size_t axis = 0; axis < in.size(); ++axis) {
    const int64_t span = out[axis] - 1;
    for (int64_t j = 0; j < out[axis]; ++j) {
      if (corners ? span > 0 && 2 * j * (in[axis] - 1) % (2 * span) == span
                  : (2 * j + 1) * in[axis] % (2 * out[axis]) == 0)
        return true;
    }
  }
  return false;
}

// Sets the flags that place the samples as the stage does, if there are any.
bool place_samples(const Stage& stage, const Shape& in, const Shape& out, Stage& other) {
  const std::string coordinates = stage.text("coordinate_transformation_mode", "half_pixel");
  const std::string rounding = stage.text("nearest_mode", "round_prefer_floor");
  if (coordinates == "align_corners") other.set("align_corners", 1);
  if (is_one_of(coordinates, {"half_pixel", "tf_half_pixel_for_nn"}))
    other.set("half_pixel_centers", 1);
  if (other.op == "tfl.resize_bilinear")
    return is_one_of(coordinates, {"asymmetric", "align_corners", "half_pixel"});
  if (is_one_of(coordinates, {"asymmetric", "tf_half_pixel_for_nn"})) return rounding == "floor";
  return is_one_of(coordinates, {"align_corners", "half_pixel"}) &&
         (rounding == "round_prefer_ceil" ||
          (rounding == "round_prefer_floor" && !has_tie(in, out, coordinates == "align_corners")));
}

}  // namespace

Twin resize_as_tflite(const StageInCase& own) {
  Stage stage = own.stage();
  const Shape& in = own.in;
  const Shape& out = own.out;
  if (own.spec.opset() < 11) {
    stage.set("coordinate_transformation_mode", "asymmetric");
    stage.set("nearest_mode", "floor");
  }
  Stage other(stage.text("mode") == "linear" ? "tfl.resize_bilinear" : "tfl.resize_nearest");
  if (in.size() != 4 || stage.text("mode") == "cubic" || !place_samples(stage, in, out, other) ||
      !copy_keys(stage, other, {},
                 {"scales", "sizes", "axes", "mode", "coordinate_transformation_mode",
                  "nearest_mode", "empty_roi"}))
    return std::nullopt;
  spell_out_axes(stage, in);
  const Floats scales = stage.floats("scales");
  for (size_t axis = 0; axis < scales.size(); ++axis) {
    if (scales[axis] * static_cast<double>(in[axis]) != static_cast<double>(out[axis]))
      return std::nullopt;
  }
  const bool channels_last = in[3] == out[3];
  if (in[0] != out[0] || (!channels_last && in[1] != out[1])) return std::nullopt;
  other.set("size", channels_last ? Ints{out[1], out[2]} : Ints{out[2], out[3]});
  if (channels_last) return Stages{other};
  Stages stages{Stage("tfl.transpose"), other, Stage("tfl.transpose")};
  stages.front().set("perm", Ints{0, 2, 3, 1});
  stages.back().set("perm", Ints{0, 3, 1, 2});
  return stages;
}

Twin resize_as_onnx(const StageInCase& own) {
  const Stage& stage = own.stage();
  const Shape& in = own.in;
  const bool corners = stage.has("align_corners");
  const bool half_pixel = stage.has("half_pixel_centers");
  if (corners && half_pixel) return std::nullopt;
  Stage other("resize");
  other.set("sizes", Ints{in[0], stage.ints("size")[0], stage.ints("size")[1], in[3]});
  other.set("coordinate_transformation_mode", corners      ? "align_corners"
                                              : half_pixel ? "half_pixel"
                                                           : "asymmetric");
  if (stage.op == "tfl.resize_bilinear") other.set("mode", "linear");
  if (stage.op == "tfl.resize_nearest")
    other.set("nearest_mode", corners || half_pixel ? "round_prefer_ceil" : "floor");
  return Stages{other};
}

}  // namespace opdiff

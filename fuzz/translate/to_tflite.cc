#include "fuzz/shrink/editor.h"
#include "fuzz/translate/translate.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/ops/slice/slice.h"

namespace opdiff {
namespace {

using Stages = std::vector<Stage>;

Stages tflite_recurrent(const Stage& stage) {
  Stage other(std::string(kTflitePrefix) + stage.op);
  if (!stage.batch_first()) other.set("time_major", 1);
  if (stage.op == "gru") {
    if (stage.text("linear_before_reset", "0") != "0") other.set("reset_after", 1);
    const bool fits = copy_keys(
        stage, stage.keys(), other, {"hidden", "layers", "bias", "h0", "gain", "outputs", "state"},
        {"t", "batch", "input", "layout", "linear_before_reset", "pad", "keep"});
    // A batch-first state is drawn in another shape.
    return fits && stage.text("state", "stacked") == "stacked" &&
                   !(stage.has("h0") && stage.batch_first())
               ? Stages{other}
               : Stages{};
  }
  if (stage.text("input_forget") == "1") other.set("cifg", 1);
  if (stage.text("direction") == "reverse") other.set("backwards", 1);
  if (stage.text("direction") == "bidirectional") {
    other.set("operator", "bidirectional");
    other.set("merge_outputs", 1);
  }
  return copy_keys(stage, stage.keys(), other, {"hidden", "bias", "peepholes", "gain"},
                   {"t", "batch", "input", "layout", "direction", "input_forget", "pad", "keep"})
             ? Stages{other}
             : Stages{};
}

Stages tflite_slice(Stage stage, const Shape& in) {
  spell_out_axes(stage, in);
  Ints begin = stage.ints("starts");
  Ints end = stage.ints("ends");
  Ints strides = stage.ints("steps");
  Stage other(strides.empty() ? "tfl.slice" : "tfl.strided_slice");
  for (size_t axis = 0; strides.empty() && axis < in.size(); ++axis) {
    const AxisSelection selection = select_on_axis(in[axis], begin[axis], end[axis], 1);
    begin[axis] = selection.start;
    end[axis] = selection.count;
  }
  // The kernels add and subtract these in 32 bits.
  for (Ints* list : {&begin, &end, &strides}) {
    for (int64_t& value : *list) value = std::clamp<int64_t>(value, -(1 << 29), 1 << 29);
  }
  other.set("begin", begin);
  other.set(strides.empty() ? "size" : "end", end);
  if (!strides.empty()) other.set("strides", strides);
  return {other};
}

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

Stages tflite_resize(Stage stage, const Shape& in, const Shape& out) {
  Stage other(stage.text("mode") == "linear" ? "tfl.resize_bilinear" : "tfl.resize_nearest");
  if (in.size() != 4 || stage.text("mode") == "cubic" || !place_samples(stage, in, out, other) ||
      !copy_keys(stage, stage.keys(), other, {},
                 {"shape", "scales", "sizes", "axes", "mode", "coordinate_transformation_mode",
                  "nearest_mode", "empty_roi", "keep", "branch"}))
    return {};
  spell_out_axes(stage, in);
  const Floats scales = stage.floats("scales");
  for (size_t axis = 0; axis < scales.size(); ++axis) {
    if (scales[axis] * static_cast<double>(in[axis]) != static_cast<double>(out[axis])) return {};
  }
  const bool channels_last = in[3] == out[3];
  if (in[0] != out[0] || (!channels_last && in[1] != out[1])) return {};
  other.set("size", channels_last ? Ints{out[1], out[2]} : Ints{out[2], out[3]});
  if (channels_last) return {other};
  Stages stages{Stage("tfl.transpose"), other, Stage("tfl.transpose")};
  stages.front().set("perm", Ints{0, 2, 3, 1});
  stages.back().set("perm", Ints{0, 3, 1, 2});
  return stages;
}

}  // namespace

Stages tflite_stages_for(const Stage& stage, const Shape& in, const Shape& out) {
  if (is_one_of(stage.op, {"lstm", "gru"})) return tflite_recurrent(stage);
  if (stage.op == "slice") return tflite_slice(stage, in);
  if (stage.op == "resize") return tflite_resize(stage, in, out);
  const std::string function = stage.text("function");
  const std::string op = function == "sigmoid" ? "logistic"
                         : function == "tanh"  ? function
                                               : stage.op;
  if (!is_one_of(op, {"transpose", "concat", "add", "logistic", "tanh"})) return {};
  Stage other(std::string(kTflitePrefix) + op);
  copy_keys(stage, {}, other, {"perm", "axis", "broadcast"}, {});
  return {other};
}

}  // namespace opdiff

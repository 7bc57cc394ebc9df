#include "fuzz/case/as_line.h"
#include "fuzz/case/key_parts.h"
#include "fuzz/case/tflite_builder.h"
#include "fuzz/case/traits.h"
#include "fuzz/ops/resize/resize.h"
#include "fuzz/shrink/axes.h"
#include "fuzz/translate/translate.h"
#include "reference_ops/ops/resize/tflite/resize_axis.h"

namespace opdiff {
namespace {

std::string add_tflite_resize(TfliteBuilder& builder, const Stage& stage, const std::string& x) {
  if (stage.op == "tfl.resize_bilinear" && builder.type() == kFloat32)
    builder.require_ordinary_values();
  OPDIFF_REQUIRE(builder.value(x).size() > 0, "its input must not be empty");
  return builder.move(without_prefix(stage.kind().op_type),
                      {x, builder.list("size", stage.ints("size"))}, attributes_of(stage));
}

void observe_tflite_resize(const Observer& observer, const Stage& stage, const Shape& in,
                           const Shape& out) {
  for (const size_t k : {1, 2}) {
    const tfl::ImageAxis axis{in[k], out[k], stage.has("align_corners"),
                              stage.has("half_pixel_centers")};
    observer.fact(axis.fixed_position(axis.out - 1) >= 1024 * axis.in,
                  "the scale, rounded to 10 fraction bits, carries the last sample past the input");
    observer.fact(axis.out > axis.in, "an axis grows");
    observer.fact(axis.out < axis.in, "an axis shrinks");
    observer.fact(axis.out == 1 && axis.in > 1, "an output length is 1");
    observer.fact(axis.out > axis.in && axis.out % axis.in != 0,
                  "an axis grows by a factor that is not whole");
    observer.fact(axis.out != axis.in, k == 1 ? "the height is resized" : "the width is resized");
    observer.size("the growth factor", (axis.out + axis.in - 1) / axis.in);
  }
}

void simplify_image_size(const Editor& editor, const Shape& in, const Shape& /*out*/) {
  const Ints size = editor.stage().ints("size");
  for (size_t i = 0; i < size.size(); ++i) {
    if (size[i] == in[i + 1]) continue;
    editor.set_entry("size", i, in[i + 1]);
    for (const int64_t shorter : shorter_lengths(size[i])) editor.set_entry("size", i, shorter);
  }
}

// An axis that was not resized stays so.
void follow_image_length(Stage& stage, size_t axis, int64_t before, int64_t length) {
  Ints size = stage.ints("size");
  if ((axis == 1 || axis == 2) && size[axis - 1] == before) size[axis - 1] = length;
  stage.set("size", size);
}

StageKind tflite_resize_stage(std::string_view mode, std::string_view op_type) {
  using namespace key_parts;
  return {
      .name = fmt::format("tfl.resize_{}", mode),
      .family = "resize",
      .op_type = op_type,
      .keys = on_tensor({always_given({"size", kInts, kOperand}), flag("align_corners", kAttribute),
                         flag("half_pixel_centers", kAttribute)}),
      .build = add_tflite_resize,
      .read_node = [](const NodeWithValues& node,
                      Stage& stage) { node.copy_lists(1, {"size"}, stage); },
      .form = {"mode", mode},
      .observe = observe_tflite_resize,
      .simplify = simplify_image_size,
      .vary = [](const Editor& editor) { vary_lengths(editor, "size"); },
      .follow_length = follow_image_length,
      .has_fixed_rank = true,
      .twin = resize_as_onnx};
}

}  // namespace

std::vector<StageKind> tflite_resize_stages() {
  return {tflite_resize_stage("bilinear", "tfl.RESIZE_BILINEAR"),
          tflite_resize_stage("nearest", "tfl.RESIZE_NEAREST_NEIGHBOR")};
}

}  // namespace opdiff

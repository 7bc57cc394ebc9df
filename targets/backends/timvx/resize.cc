// TIM-VX's Resize is TensorFlow's: two flags for the coordinates, which also settle how nearest
// rounds, and a scale that is the ratio of the lengths.

#include <tim/vx/ops/resize.h>

#include "operators.h"

namespace timvx {
namespace {

// Whether some output lies exactly between two inputs.
bool has_ties(int64_t from, int64_t to, bool aligns_corners) {
  for (int64_t i = 0; i < to; ++i) {
    if (aligns_corners ? to > 1 && 2 * i * (from - 1) % (2 * (to - 1)) == to - 1
                       : (2 * i + 1) * from % (2 * to) == 0)
      return true;
  }
  return false;
}

void check_rounding(const Node& node, const std::string& coordinates, const Ints& from,
                    const Ints& to) {
  const std::string rounding = text_attribute(node, "nearest_mode", "round_prefer_floor");
  bool is_same = rounding == "floor";
  if (coordinates == "half_pixel" || coordinates == "align_corners") {
    bool ties = false;
    for (size_t axis = 0; axis < from.size(); ++axis)
      ties = ties || has_ties(from[axis], to[axis], coordinates == "align_corners");
    is_same = rounding == "round_prefer_ceil" || (rounding == "round_prefer_floor" && !ties);
  }
  require(is_same, "this nearest_mode with these coordinates");
}

void check_scales(const Builder& builder, const Node& node, const Ints& from, const Ints& to) {
  require(text_attribute(node, "keep_aspect_ratio_policy", "stretch") == "stretch",
          "an aspect policy");
  if (has(node.inputs, 3)) (void)builder.constant_input(3, "sizes");
  if (!has(node.inputs, 2) || count_of(builder.model().values[node.inputs[2]].shape) == 0) return;
  const std::vector<double> scales = builder.constant_input(2, "scales").reals();
  const Ints axes = attribute(node, "axes").ints;
  for (size_t i = 0; i < scales.size(); ++i) {
    const size_t axis = axes.empty() ? i : (axes[i] + from.size()) % from.size();
    require(scales[i] * static_cast<double>(from[axis]) == static_cast<double>(to[axis]),
            "a scale that gives no whole length");
  }
}

// The variants of half_pixel differ from it only at a length of one, or one that is not whole.
std::string coordinates_of(const Node& node, const Ints& from, const Ints& to) {
  std::string name = text_attribute(node, "coordinate_transformation_mode", "half_pixel");
  bool shrinks_to_one = false;
  for (size_t axis = 0; axis < from.size(); ++axis)
    shrinks_to_one = shrinks_to_one || (from[axis] > 1 && to[axis] == 1);
  if (name == "half_pixel_symmetric" || (name == "pytorch_half_pixel" && !shrinks_to_one))
    return "half_pixel";
  return name;
}

Ints as_images(Ints shape) {
  if (shape.size() < 4) shape.insert(shape.begin(), 4 - shape.size(), 1);
  const auto images = shape.end() - 3;
  return {count_of({shape.begin(), images}), images[0], images[1], images[2]};
}

}  // namespace

void map_resize(Builder& builder, const Node& node) {
  require(builder.model().opset > 10, "the first version of Resize");
  const std::string mode = text_attribute(node, "mode", "nearest");
  require(mode != "cubic", "cubic Resize");
  for (const char* name : {"antialias", "exclude_outside"})
    require(int_attribute(node, name) == 0, name);
  const Operand x = builder.input(0);
  const Operand y = builder.output(0);
  check_scales(builder, node, x.shape, y.shape);
  for (size_t axis = 0; axis + 2 < x.shape.size(); ++axis)
    require(x.shape[axis] == y.shape[axis], "resizing other axes than the last two");
  const std::string coordinates = coordinates_of(node, x.shape, y.shape);
  const bool is_nearest = mode == "nearest";
  const bool aligns_corners = coordinates == "align_corners";
  const bool has_centres =
      coordinates == "half_pixel" || (is_nearest && coordinates == "tf_half_pixel_for_nn");
  require(aligns_corners || has_centres || coordinates == "asymmetric",
          "the coordinates " + coordinates);
  if (is_nearest) check_rounding(node, coordinates, x.shape, y.shape);

  const Ints shape = as_images(y.shape);
  const Operand images = shape == y.shape ? y : builder.temporary(shape, y.encoding);
  builder.add<vx::ops::Resize>(
      {builder.reshaped(x, as_images(x.shape))}, {images},
      is_nearest ? vx::ResizeType::NEAREST_NEIGHBOR : vx::ResizeType::BILINEAR, 0.0F,
      aligns_corners, has_centres, shape[2], shape[3]);
  if (shape != y.shape) builder.reshape(images, y);
}

}  // namespace timvx

#include "reference_ops/ops/resize/resize.h"

#include "reference_ops/ops/quantize/affine.h"
#include "reference_ops/ops/resize/axis_maps.h"
#include "reference_ops/ops/resize/geometry.h"
#include "reference_ops/ops/resize/readings.h"
#include "reference_ops/ops/resize/tflite/integer_bilinear.h"

namespace opdiff::tfl {
namespace {

using enum ElementType;

bool is_nearest(const Invocation& call) {
  return call.node.op_type == "tfl.RESIZE_NEAREST_NEIGHBOR";
}

std::array<ImageAxis, 2> image_axes(const Invocation& call) {
  const Tensor& x = call.input(0);
  require_type(x, "the input", {kFloat32, kInt8, kUint8, kInt16});
  OPDIFF_REQUIRE(x.rank() == 4 && x.shape()[1] > 0 && x.shape()[2] > 0,
                 "the input must be images in NHWC, but has shape {}", to_text(x.shape()));
  const Ints size = call.list_input(1);
  OPDIFF_REQUIRE(size.size() == 2 && size[0] > 0 && size[1] > 0,
                 "size must be a positive height and width, but is {}", to_text(size));
  element_count(Shape{x.shape()[0], size[0], size[1], x.shape()[3]});
  const bool corners = flag_of(call.node, "align_corners");
  const bool half_pixel = flag_of(call.node, "half_pixel_centers");
  OPDIFF_REQUIRE(is_nearest(call) || !corners || !half_pixel,
                 "align_corners and half_pixel_centers must not both be set");
  return {
      {{x.shape()[1], size[0], corners, half_pixel}, {x.shape()[2], size[1], corners, half_pixel}}};
}

// The optimised kernel for bytes steps by a slope with 16 fraction bits, which it rounds up.
bool has_fixed_point_nearest(const Invocation& call, const ImageAxis& axis) {
  const Profile profile = profile_of(call);
  return (profile == Profile::kLitertOptimized || profile == Profile::kXnnpack) &&
         call.inputs[0]->type_info().bits == 8 && !axis.align_corners && !axis.half_pixel;
}

ResizeAxis placed(const Invocation& call, const ImageAxis& image) {
  ResizeAxis axis{image.in, image.out, Rational(image.in_span()) / image.out_span()};
  if (image.half_pixel) axis.offset = (axis.slope - (is_nearest(call) ? 0 : 1)) / 2;
  axis.nearest = image.align_corners ? NearestMode::kRoundPreferCeil : NearestMode::kFloor;
  axis.float32_exact = axis.slope == Rational(image.scale());
  for (int64_t j = 0; j < image.out; ++j) {
    axis.rounded.push_back(!is_nearest(call) ? image.linear_position(j)
                           : has_fixed_point_nearest(call, image)
                               ? static_cast<float>((j * ((image.in << 16) / image.out + 1)) >> 16)
                               : image.nearest_position(j));
  }
  return axis;
}

ResizeGeometry geometry_of(const Invocation& call) {
  const auto [rows, columns] = image_axes(call);
  const Shape& shape = call.inputs[0]->shape();
  ResizeGeometry geometry;
  geometry.parameters.mode = is_nearest(call) ? ResizeMode::kNearest : ResizeMode::kLinear;
  geometry.axes = {
      {shape[0], shape[0]}, placed(call, rows), placed(call, columns), {shape[3], shape[3]}};
  geometry.output_shape = {shape[0], rows.out, columns.out, shape[3]};
  return geometry;
}

bool interpolates_integers(const Invocation& call) {
  return !is_nearest(call) && call.input(0).type() != kFloat32;
}

Tensors infer_image(const Invocation& call) {
  const auto [rows, columns] = image_axes(call);
  const Tensor& x = *call.inputs[0];
  return {Tensor::placeholder(x.type(), {x.shape()[0], rows.out, columns.out, x.shape()[3]})};
}

Tensors resize(const Invocation& call) {
  if (!interpolates_integers(call)) return {evaluate_resize(geometry_of(call), call)};
  const auto [rows, columns] = image_axes(call);
  // XNNPACK leaves a size that comes at run time to the optimised kernel.
  const bool is_left =
      profile_of(call) == Profile::kXnnpack && !call.graph.constants.contains(call.node.inputs[1]);
  return {integer_bilinear(*call.inputs[0], rows, columns,
                           is_left ? Profile::kLitertOptimized : profile_of(call))};
}

Bounds bound_image(const BoundInvocation& bounding) {
  ResizeGeometry geometry = geometry_of(bounding.call);
  if (!interpolates_integers(bounding.call)) return {bound_resize(geometry, bounding)};
  // The raw integers are interpolated, with a slope of 10 fraction bits.
  for (ResizeAxis& axis : geometry.axes) axis.slope_error = 0x1p-11;
  const Tensor& x = *bounding.call.inputs[0];
  const Bound raw(kFloat32, x.shape(), bounding.inputs[0]->ranges());
  Invocation call = bounding.call;
  call.inputs = {&raw.nominal()};
  const Affine whole{x.type()};
  Intervals ranges = bound_resize(geometry, {call, {&raw}, bounding.precision}).ranges();
  for (Interval& range : ranges) range = whole.grid().store(range);
  return {whole.covering(geometry.output_shape, std::move(ranges))};
}

}  // namespace

std::vector<AxisMap> axis_maps(const Invocation& call) {
  return opdiff::axis_maps(geometry_of(call), call);
}

Operators resize_operators() {
  const Operator bilinear{
      .op_type = "tfl.RESIZE_BILINEAR",
      .family = "resize",
      .kind = OperatorKind::kSumOfProducts,
      .inputs = {{"input", OperandRole::kData}, {"size", OperandRole::kSetting}},
      .attributes = {{.name = "align_corners", .default_value = 0},
                     {.name = "half_pixel_centers", .default_value = 0}},
      .infer = infer_image,
      .evaluate = resize,
      .bound = bound_image};
  Operator nearest = bilinear;
  nearest.op_type = "tfl.RESIZE_NEAREST_NEIGHBOR";
  nearest.readings = {&kInexactBoundary};
  nearest.only_copies = has_nearest_mode;
  return {bilinear, nearest};
}

}  // namespace opdiff::tfl

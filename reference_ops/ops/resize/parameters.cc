#include "reference_ops/ops/resize/parameters.h"

namespace opdiff {
namespace {

using enum ElementType;

// An empty tensor counts as absent.
const Tensor* list_if_given(const Invocation& call, size_t slot, std::string_view name,
                            std::initializer_list<ElementType> types, size_t length) {
  const Tensor* tensor = call.optional_input(slot);
  if (!tensor || tensor->size() == 0) return nullptr;
  require_type(*tensor, name, types);
  OPDIFF_REQUIRE(tensor->shape() == Shape{static_cast<int64_t>(length)},
                 "{} must have shape [{}] for the resized axes, but has {}", name, length,
                 to_text(tensor->shape()));
  return tensor;
}

std::vector<double> read_old_scales(const Invocation& call, int64_t rank) {
  const Node& node = call.node;
  OPDIFF_REQUIRE(node.inputs.size() <= (call.opset < 9 ? 1U : 2U),
                 "at opset {} it takes at most {} inputs, but has {}", call.opset,
                 call.opset < 9 ? 1 : 2, node.inputs.size());
  if (call.opset < 7) {
    OPDIFF_REQUIRE(rank == 4, "X must have rank 4 before opset 7, but has rank {}", rank);
    return {1, 1, node.required<float>("height_scale"), node.required<float>("width_scale")};
  }
  if (call.opset < 9) {
    const auto& scales = node.required<Floats>("scales");
    OPDIFF_REQUIRE(std::ssize(scales) == rank,
                   "scales must have an entry for each of X's {} axes, but has {}", rank,
                   scales.size());
    return {scales.begin(), scales.end()};
  }
  const Tensor* scales = list_if_given(call, 1, "scales", {kFloat32}, rank);
  if (!scales) fail("input 1 (scales) is required, but absent or empty");
  return scales->reals();
}

void read_old_form(const Invocation& call, int64_t rank, ResizeParameters& resize) {
  const bool upsample = call.node.op_type == "Upsample";
  OPDIFF_REQUIRE(!upsample || call.opset <= 10,
                 "Upsample ends with opset 10, but the model has opset {}", call.opset);
  // Upsample-1 calls it bilinear, yet exporters of its time also wrote linear.
  const bool bilinear = call.opset < 7 && call.node.get<std::string>("mode", "") == "bilinear";
  if (bilinear || choice(call.node, "mode", kOldResizeModes) == 1) {
    resize.mode = ResizeMode::kLinear;
  }
  resize.axes = iota(rank);
  resize.scales = read_old_scales(call, rank);
  for (const double scale : resize.scales) {
    OPDIFF_REQUIRE(!upsample || scale >= 1, "Upsample's scales must be at least 1, but hold {}",
                   static_cast<float>(scale));
  }
}

void read_attributes(const Invocation& call, ResizeParameters& resize) {
  const Node& node = call.node;
  resize.mode = static_cast<ResizeMode>(choice(node, "mode"));
  resize.coordinates = static_cast<CoordinateMode>(choice(node, "coordinate_transformation_mode"));
  OPDIFF_REQUIRE(resize.coordinates != CoordinateMode::kHalfPixelSymmetric || call.opset >= 19,
                 "half_pixel_symmetric needs opset 19, but the model has opset {}", call.opset);
  resize.nearest = static_cast<NearestMode>(choice(node, "nearest_mode"));
  resize.policy = static_cast<AspectPolicy>(choice(node, "keep_aspect_ratio_policy"));
  resize.cubic_a = attribute_of<float>(node, "cubic_coeff_a");
  OPDIFF_REQUIRE(std::isfinite(resize.cubic_a), "cubic_coeff_a must be finite, but is {}",
                 resize.cubic_a);
  resize.extrapolation = attribute_of<float>(node, "extrapolation_value");
  resize.exclude_outside = flag_of(node, "exclude_outside");
  resize.antialias = flag_of(node, "antialias") && resize.mode != ResizeMode::kNearest;
}

void read_new_form(const Invocation& call, int64_t rank, ResizeParameters& resize) {
  read_attributes(call, resize);
  resize.axes = resolve_distinct_axes(call.node.get("axes", iota(rank)), rank, "axes");
  const size_t count = resize.axes.size();
  const Tensor* scales = list_if_given(call, 2, "scales", {kFloat32}, count);
  const Tensor* sizes = list_if_given(call, 3, "sizes", {kInt64}, count);
  OPDIFF_REQUIRE(!scales != !sizes, "exactly one of scales and sizes must be given, but {}",
                 scales ? "both are" : "neither is");
  if (scales) resize.scales = scales->reals();
  if (sizes) resize.sizes = sizes->ints();
  OPDIFF_REQUIRE(sizes || resize.policy == AspectPolicy::kStretch,
                 "keep_aspect_ratio_policy must be stretch with scales, but is {}",
                 kAspectPolicies[static_cast<int>(resize.policy)]);
  if (!resize.crops()) return;
  resize.roi.assign(count, 0);
  resize.roi.resize(2 * count, 1);
  if (const Tensor* roi =
          list_if_given(call, 1, "roi", {kFloat32, kFloat16, kFloat64}, 2 * count)) {
    resize.roi = roi->reals();
  }
}

}  // namespace

ResizeParameters::ResizeParameters(const Invocation& call) {
  const Tensor& x = call.input(0);
  if (x.type() >= kBfloat16) {
    require_type_since(x, x.type() == kBfloat16 ? 13 : INT_MAX, call.opset);
  }
  if (call.opset < 11 || call.node.op_type == "Upsample") {
    read_old_form(call, x.rank(), *this);
  } else {
    read_new_form(call, x.rank(), *this);
  }
  OPDIFF_REQUIRE(
      mode == ResizeMode::kNearest || x.type_info().is_float() || x.type_info().is_integer(),
      "mode must be nearest for {} data, but is {}", name_of(x.type()),
      kResizeModes[static_cast<int>(mode)]);
  for (const double scale : scales) {
    OPDIFF_REQUIRE(scale > 0 && std::isfinite(scale),
                   "scales must be finite and greater than 0, but hold {}",
                   static_cast<float>(scale));
  }
  for (const int64_t size : sizes) {
    OPDIFF_REQUIRE(size >= 0, "sizes must not be negative, but are {}", to_text(sizes));
  }
  for (const double edge : roi) {
    OPDIFF_REQUIRE(std::isfinite(edge), "roi must be finite, but holds {}", edge);
  }
}

}  // namespace opdiff

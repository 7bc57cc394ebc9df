#include "reference_ops/ops/conv/tflite/image_window.h"

#include "reference_ops/core/collections.h"
#include "reference_ops/ops/quantize/affine.h"

namespace opdiff::tfl {
namespace {

// The limit keeps the product of two such lengths inside int64.
int64_t checked_window_length(int64_t length, std::string_view name) {
  constexpr int64_t kLongest = int64_t{1} << 28;
  OPDIFF_REQUIRE(length >= 1 && length <= kLongest, "{} must lie in [1, {}], but is {}", name,
                 kLongest, length);
  return length;
}

// `letter` is h or w.
pool::WindowAxis image_window_axis(const Node& node, char letter, int64_t length, int64_t kernel) {
  const std::string stride = fmt::format("stride_{}", letter);
  const std::string dilation = fmt::format("dilation_{}_factor", letter);
  pool::WindowAxis axis{length, checked_window_length(kernel, "each side of the filter"),
                        checked_window_length(attribute_of<int64_t>(node, stride), stride),
                        checked_window_length(node.get<int64_t>(dilation, 1), dilation)};
  const int64_t extent = (kernel - 1) * axis.dilation + 1;
  if (!has_same_padding(node)) {
    OPDIFF_REQUIRE(extent <= length,
                   "with VALID padding, the filter spans {} elements, but its axis has only {}",
                   extent, length);
    axis.windows = (length - extent) / axis.stride + 1;
    return axis;
  }
  axis.windows = (length + axis.stride - 1) / axis.stride;
  const int64_t padding = std::max<int64_t>((axis.windows - 1) * axis.stride + extent - length, 0);
  axis.pad_begin = padding / 2;
  axis.pad_end = padding - axis.pad_begin;
  return axis;
}

}  // namespace

bool has_same_padding(const Node& node) {
  const int64_t padding = attribute_of<int64_t>(node, "padding");
  OPDIFF_REQUIRE(padding == 0 || padding == 1, "padding must be 0 (SAME) or 1 (VALID), but is {}",
                 padding);
  return padding == 0;
}

void require_images(const Tensor& tensor, std::string_view name) {
  const Shape& shape = tensor.shape();
  OPDIFF_REQUIRE(shape.size() == 4 && shape[1] > 0 && shape[2] > 0 && shape[3] > 0,
                 "{} must have rank 4, with a height, a width and channels, but the shape is {}",
                 name, to_text(shape));
}

ImageWindow image_window(const Node& node, const Shape& images, int64_t height, int64_t width) {
  return {image_window_axis(node, 'h', images[1], height),
          image_window_axis(node, 'w', images[2], width)};
}

Attributes onnx_attributes_of(const ImageWindow& window) {
  const auto& [h, w] = window;
  return {{"kernel_shape", Ints{h.kernel, w.kernel}},
          {"strides", Ints{h.stride, w.stride}},
          {"dilations", Ints{h.dilation, w.dilation}},
          {"pads", Ints{h.pad_begin, w.pad_begin, h.pad_end, w.pad_end}}};
}

std::vector<AttributeRule> image_window_rules(std::vector<AttributeRule> more) {
  // A file that leaves a stride out has 0, which is no valid stride.
  std::vector<AttributeRule> rules{{.name = "padding", .default_value = 0},
                                   {.name = "stride_h", .default_value = 0},
                                   {.name = "stride_w", .default_value = 0},
                                   fused_activation_rule()};
  append(rules, std::move(more));
  return rules;
}

}  // namespace opdiff::tfl

#include "reference_ops/ops/pool/windows.h"

#include "reference_ops/core/collections.h"

namespace opdiff::pool {
namespace {

enum AutoPad { kNotSet, kSameUpper, kSameLower, kValid };

}  // namespace

WindowSpan WindowAxis::span(int64_t window) const {
  const int64_t start = window * stride - pad_begin;
  const auto taps_before = [&](int64_t end) {
    return std::clamp<int64_t>((end - start + dilation - 1) / dilation, 0, kernel);
  };
  const int64_t skipped = taps_before(0);
  return {start + skipped * dilation, taps_before(length) - skipped, taps_before(length + pad_end)};
}

std::vector<WindowSpan> WindowAxis::spans() const {
  std::vector<WindowSpan> all;
  for (int64_t window = 0; window < windows; ++window) all.push_back(span(window));
  return all;
}

Ints spatial_list(const Node& node, std::string_view name, int64_t count, int64_t lowest) {
  Ints list = node.get(name, Ints(count, lowest));
  OPDIFF_REQUIRE(std::ssize(list) == count, "{} must have {} entries, but is {}", name, count,
                 to_text(list));
  OPDIFF_REQUIRE(std::ranges::min(list) >= lowest && std::ranges::max(list) <= kMaxElements,
                 "{} must lie in [{}, {}], but is {}", name, lowest, kMaxElements, to_text(list));
  return list;
}

WindowAxes window_axes(const Invocation& call) {
  const Node& node = call.node;
  const Shape& shape = call.input(0).shape();
  OPDIFF_REQUIRE(shape.size() >= 3, "X must have rank 3 or more, but has shape {}", to_text(shape));
  const int64_t count = std::ssize(shape) - 2;
  OPDIFF_REQUIRE(node.attributes.contains("kernel_shape"),
                 "attribute kernel_shape is required, but absent");
  const Ints kernel = spatial_list(node, "kernel_shape", count, 1);
  const Ints strides = spatial_list(node, "strides", count, 1);
  const Ints dilations = spatial_list(node, "dilations", count, 1);
  const Ints pads = spatial_list(node, "pads", 2 * count, 0);
  const int auto_pad = choice(node, "auto_pad");
  OPDIFF_REQUIRE(auto_pad == kNotSet || std::ranges::max(pads) == 0,
                 "pads cannot be given with auto_pad");
  WindowAxes axes;
  for (int64_t k = 0; k < count; ++k) {
    WindowAxis axis{shape[k + 2], kernel[k], strides[k], dilations[k], pads[k], pads[count + k]};
    const int64_t extent = (axis.kernel - 1) * axis.dilation + 1;
    if (auto_pad == kSameUpper || auto_pad == kSameLower) {
      axis.windows = (axis.length + axis.stride - 1) / axis.stride;
      const int64_t padding =
          std::max<int64_t>((axis.windows - 1) * axis.stride + extent - axis.length, 0);
      axis.pad_begin = (padding + (auto_pad == kSameLower ? 1 : 0)) / 2;
      axis.pad_end = padding - axis.pad_begin;
    } else {
      const int64_t room = axis.length + pads[k] + pads[count + k] - extent;
      const bool rounds_up = auto_pad == kNotSet && flag_of(node, "ceil_mode");
      const int64_t slack = rounds_up ? axis.stride - 1 : 0;
      OPDIFF_REQUIRE(room + slack >= 0,
                     "the window spans {} elements, but axis {} has only {} with its padding",
                     extent, k + 2, room + extent);
      axis.windows = (room + slack) / axis.stride + 1;
      // A last window that would start in the padding at the end is left out.
      if (rounds_up && (axis.windows - 1) * axis.stride >= axis.length + axis.pad_begin)
        --axis.windows;
    }
    axes.push_back(axis);
  }
  return axes;
}

WindowAxes global_window_axes(const Invocation& call) {
  const Shape& shape = call.input(0).shape();
  OPDIFF_REQUIRE(shape.size() >= 2, "X must have rank 2 or more, but has shape {}", to_text(shape));
  WindowAxes axes;
  for (size_t axis = 2; axis < shape.size(); ++axis) axes.push_back({shape[axis], shape[axis]});
  return axes;
}

Shape pooled_shape(const Shape& input, const WindowAxes& axes) {
  Shape shape{input[0], input[1]};
  for (const WindowAxis& axis : axes) shape.push_back(axis.windows);
  return shape;
}

std::vector<AttributeRule> window_attributes(int dilations_since, int ceil_mode_since,
                                             std::vector<AttributeRule> more) {
  using enum AttributeLayout;
  std::vector<AttributeRule> rules{
      {.name = "kernel_shape", .layout = kPerSpatialAxis},
      {.name = "strides", .layout = kPerSpatialAxis},
      {.name = "pads", .layout = kSpatialPairs},
      {.name = "dilations", .since = dilations_since, .layout = kPerSpatialAxis},
      {.name = "auto_pad", .choices = {"NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID"}},
      {.name = "ceil_mode", .since = ceil_mode_since, .default_value = 0}};
  append(rules, std::move(more));
  return rules;
}

}  // namespace opdiff::pool

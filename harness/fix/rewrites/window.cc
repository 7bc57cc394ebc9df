#include "harness/fix/rewrites/window.h"

#include <algorithm>

#include "reference_ops/ops/conv/geometry.h"
#include "reference_ops/ops/conv/tflite/image_window.h"

namespace opdiff {
namespace {

int64_t window_extent(const pool::WindowAxis& axis) {
  return (axis.kernel - 1) * axis.dilation + 1;
}

pool::WindowAxes window_of_node(const GraphEditor& editor) {
  const Node& node = editor.node();
  const Shape x = editor.shape(node.inputs.at(0));
  // The weights come second, except in QLinearConv. A pooling has none.
  const size_t slot = node.op_type == "QLinearConv" ? 3 : 1;
  const Shape w = node.has_input(slot) ? editor.shape(node.inputs[slot]) : Shape{};
  if (!editor.is_onnx()) {
    tfl::require_images(editor.value(node.inputs[0]), "the input");
    const tfl::ImageWindow window = tfl::image_window(
        node, x, w.empty() ? attribute_of<int64_t>(node, "filter_height") : w.at(1),
        w.empty() ? attribute_of<int64_t>(node, "filter_width") : w.at(2));
    return {window.begin(), window.end()};
  }
  if (w.empty()) return pool::window_axes(editor.invocation(node));
  pool::WindowAxes axes;
  for (const ConvAxis& axis : ConvGeometry::forward(node, x, w).axes)
    axes.push_back({axis.length, axis.kernel, axis.stride, axis.dilation, axis.pad_begin,
                    axis.pad_end, axis.outputs});
  return axes;
}

}  // namespace

SlidingWindow::SlidingWindow(GraphEditor& editor)
    : editor_(editor), axes_(window_of_node(editor)), first_axis_(editor.is_onnx() ? 2 : 1) {
  const Node& node = editor.node();
  const auto auto_pad = node.get<std::string>("auto_pad", "NOTSET");
  pads_to_same_ = editor.is_onnx() ? auto_pad.starts_with("SAME") : tfl::has_same_padding(node);
  rounds_up_ = auto_pad == "NOTSET" && node.get<int64_t>("ceil_mode", 0) != 0;
}

bool SlidingWindow::has_fixed_length(size_t spatial_axis) const {
  return editor_.has_fixed_length(editor_.node().inputs[0],
                                  first_axis_ + static_cast<int64_t>(spatial_axis));
}

bool SlidingWindow::has_fixed_lengths() const {
  return std::ranges::all_of(iota(std::ssize(axes_)),
                             [&](int64_t k) { return has_fixed_length(k); });
}

bool SlidingWindow::has_fixed_pads() const {
  return !pads_to_same_ || std::ranges::all_of(iota(std::ssize(axes_)), [&](int64_t k) {
    return axes_[k].stride == 1 || axes_[k].kernel == 1 || has_fixed_length(k);
  });
}

Ints SlidingWindow::pads() const {
  OPDIFF_REQUIRE(has_fixed_pads(), "{}", kNeedsFixedLengths);
  Ints amounts;
  for (const pool::WindowAxis& axis : axes_) amounts.push_back(axis.pad_begin);
  for (const pool::WindowAxis& axis : axes_) amounts.push_back(axis.pad_end);
  return amounts;
}

// Rounding up is rounding down after stride − 1 more cells. No window may start in the padding,
// which holds at every length if the padding is shorter than a window.
Ints SlidingWindow::overhang() const {
  Ints amounts(2 * axes_.size());
  for (size_t k = 0; rounds_up_ && k < axes_.size(); ++k) {
    const pool::WindowAxis& axis = axes_[k];
    const int64_t extent = window_extent(axis);
    OPDIFF_REQUIRE(axis.pad_end < extent, "its padding is as long as its window");
    const int64_t reach = (axis.windows - 1) * axis.stride + extent - axis.pad_begin;
    amounts[axes_.size() + k] = has_fixed_length(k)
                                    ? std::max<int64_t>(reach - axis.length - axis.pad_end, 0)
                                    : std::min(axis.stride - 1, extent - 1 - axis.pad_end);
  }
  return amounts;
}

Ints SlidingWindow::pads_with_overhang() const {
  Ints amounts = pads();
  std::ranges::transform(amounts, overhang(), amounts.begin(), std::plus());
  return amounts;
}

Ints SlidingWindow::on_all_axes(const Ints& spatial) const {
  const int64_t count = std::ssize(axes_);
  Ints amounts(2 * (count + 2));
  for (int64_t k = 0; k < 2 * count; ++k)
    amounts[k / count * (count + 2) + first_axis_ + k % count] = spatial[k];
  return amounts;
}

// An axis needs max(0, extent − 1 − (length − 1) mod stride) cells in all.
std::string SlidingWindow::same_pads_at_run_time() const {
  Ints strides{1, 1};
  Ints most{0, 0};
  for (const pool::WindowAxis& axis : axes_) {
    strides.push_back(axis.stride);
    most.push_back(window_extent(axis) - 1);
  }
  const auto each = [&](int64_t value) { return editor_.list(Ints(most.size(), value)); };
  const std::string lengths = editor_.add("Shape", {editor_.node().inputs[0]});
  const std::string spare =
      editor_.add("Mod", {editor_.add("Sub", {lengths, each(1)}), editor_.list(strides)});
  const std::string needed = editor_.add("Sub", {editor_.list(most), spare});
  const std::string zeros = each(0);
  const std::string total =
      editor_.add("Where", {editor_.add("Less", {needed, zeros}), zeros, needed});
  Strings halves{editor_.add("Div", {total, each(2)})};
  halves.push_back(editor_.add("Sub", {total, halves[0]}));
  if (editor_.node().required<std::string>("auto_pad") == "SAME_LOWER")
    std::ranges::reverse(halves);
  return editor_.concat(halves, 0);
}

std::string SlidingWindow::padded_input(double value) const {
  const std::string& x = editor_.node().inputs[0];
  if (has_fixed_pads() || !editor_.is_onnx() || editor_.graph().opset < 11)
    return editor_.pad(x, on_all_axes(pads_with_overhang()), value);
  return editor_.add("Pad", {x, same_pads_at_run_time(), editor_.number(value, x)});
}

Attributes SlidingWindow::unpadded_attributes() const {
  Attributes attributes = editor_.node().attributes;
  for (const char* name : {"pads", "auto_pad", "ceil_mode"}) attributes.erase(name);
  if (!editor_.is_onnx()) attributes["padding"] = kValidPadding;
  return attributes;
}

}  // namespace opdiff

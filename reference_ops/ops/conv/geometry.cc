#include "reference_ops/ops/conv/geometry.h"

#include <algorithm>
#include <numeric>

#include "reference_ops/core/collections.h"
#include "reference_ops/schema/registry.h"

namespace opdiff {
namespace {

enum class ConvPadding { kExplicit, kSameUpper, kSameLower, kValid };

ConvPadding conv_padding(const Node& node) {
  return static_cast<ConvPadding>(choice(node, "auto_pad", conv_auto_pad().choices));
}

bool is_same_padding(ConvPadding padding) {
  return padding == ConvPadding::kSameUpper || padding == ConvPadding::kSameLower;
}

// An attribute with `count` entries, none below `lowest`, which is also the default.
Ints conv_list(const Node& node, std::string_view name, int64_t count, int64_t lowest) {
  constexpr int64_t kHighest = int64_t{1} << 28;  // no product of two such lengths overflows
  Ints list = node.get(name, Ints(count, lowest));
  OPDIFF_REQUIRE(std::ssize(list) == count, "{} must have {} entries, but is {}", name, count,
                 to_text(list));
  OPDIFF_REQUIRE(std::ranges::min(list) >= lowest && std::ranges::max(list) <= kHighest,
                 "{} must lie in [{}, {}], but is {}", name, lowest, kHighest, to_text(list));
  return list;
}

// All but the channels and the lengths of the result.
ConvGeometry unfinished_geometry(const Node& node, const Shape& x, const Shape& w) {
  OPDIFF_REQUIRE(x.size() >= 3 && w.size() == x.size(),
                 "the input and the weights must have the same rank of 3 or more, but have shapes "
                 "{} and {}",
                 to_text(x), to_text(w));
  const int64_t count = std::ssize(x) - 2;
  const Ints kernel(w.begin() + 2, w.end());
  OPDIFF_REQUIRE(std::ranges::min(kernel) > 0, "the kernel must not be empty, but has shape {}",
                 to_text(kernel));
  OPDIFF_REQUIRE(node.get("kernel_shape", kernel) == kernel,
                 "kernel_shape is {}, but the weights have shape {}",
                 to_text(node.get("kernel_shape", kernel)), to_text(w));
  const Ints strides = conv_list(node, "strides", count, 1);
  const Ints dilations = conv_list(node, "dilations", count, 1);
  const Ints pads = conv_list(node, "pads", 2 * count, 0);
  OPDIFF_REQUIRE(conv_padding(node) == ConvPadding::kExplicit || std::ranges::max(pads) == 0,
                 "pads cannot be given with auto_pad");
  ConvGeometry geometry{x[0], attribute_of<int64_t>(node, "group"), 0, 0};
  OPDIFF_REQUIRE(geometry.groups >= 1 && geometry.groups <= kMaxElements &&
                     x[1] % geometry.groups == 0 && w[0] % geometry.groups == 0,
                 "group must divide the input's {} channels and the first axis of the weights, {}, "
                 "but is {}",
                 x[1], to_text(w), geometry.groups);
  geometry.channels = x[1] / geometry.groups;
  for (int64_t k = 0; k < count; ++k)
    geometry.axes.push_back(
        {x[k + 2], kernel[k], strides[k], dilations[k], pads[k], pads[count + k]});
  return geometry;
}

// A negative total gives no padding, and so leaves the result's extra elements at the end.
void split_padding(ConvAxis& axis, int64_t total, ConvPadding padding) {
  total = std::max<int64_t>(total, 0);
  axis.pad_begin = padding == ConvPadding::kSameUpper ? total / 2 : total - total / 2;
  axis.pad_end = total - axis.pad_begin;
}

// The loops of a convolution whose windows are all of one kind.
Contraction conv_loops(const ConvGeometry& geometry, bool is_transposed) {
  const auto& [images, groups, channels, filters, axes] = geometry;
  Contraction loops{.columns = std::vector<ColumnLoop>(axes.size(), {0, {}})};
  Offsets plane{1, 1, 0, 1};
  for (size_t k = axes.size(); k-- > 0;) {
    const ConvAxis& axis = axes[k];
    loops.columns[k] = {.length = axis.outputs,
                        .step = {.b = plane.b, .y = plane.y},
                        .extent = axis.length,
                        .first = -axis.pad_begin,
                        .stride = axis.stride,
                        .dilation = axis.dilation,
                        .taps = axis.kernel,
                        .tap_step = plane.a};
    plane = {plane.a * axis.kernel, plane.b * axis.length, 0, plane.y * axis.outputs};
  }
  const Offsets group{filters * channels * plane.a, channels * plane.b, filters, filters * plane.y};
  loops.batches = {{images, {.b = groups * group.b, .y = groups * group.y}}, {groups, group}};
  loops.rows = {{filters, {(is_transposed ? 1 : channels) * plane.a, 0, 1, plane.y}}};
  loops.depth = {{channels, {(is_transposed ? filters : 1) * plane.a, plane.b}}};
  return loops;
}

// Input i and tap t of a transposed convolution add to output i·stride + t·dilation − pad. So the
// outputs phase, phase + stride, ... all use the same taps, and are a plain convolution.
void keep_phase(ColumnLoop& loop, Offsets& start, int64_t phase) {
  const ColumnLoop whole = loop;
  const int64_t common = std::gcd(whole.stride, whole.dilation);
  const int64_t period = whole.stride / common;  // from one of these taps to the next
  const auto reach = [&](int64_t tap) { return phase - whole.first - tap * whole.dilation; };
  int64_t tap = 0;
  while (tap < whole.taps && reach(tap) % whole.stride != 0) ++tap;
  loop.length = (whole.length - phase + whole.stride - 1) / whole.stride;
  loop.step.y *= whole.stride;
  loop.first = reach(tap) / whole.stride;
  loop.stride = 1;
  loop.dilation = -whole.dilation / common;
  loop.taps = (whole.taps - tap + period - 1) / period;
  loop.tap_step *= period;
  start.add({.a = tap * whole.tap_step, .y = phase * whole.step.y});
}

}  // namespace

ConvGeometry ConvGeometry::forward(const Node& node, const Shape& x, const Shape& w) {
  ConvGeometry geometry = unfinished_geometry(node, x, w);
  OPDIFF_REQUIRE(w[1] == geometry.channels,
                 "each of the {} groups has {} channels, but the weights have shape {}",
                 geometry.groups, geometry.channels, to_text(w));
  geometry.filters = w[0] / geometry.groups;
  const ConvPadding padding = conv_padding(node);
  for (size_t k = 0; k < geometry.axes.size(); ++k) {
    ConvAxis& axis = geometry.axes[k];
    if (is_same_padding(padding)) {
      axis.outputs = (axis.length + axis.stride - 1) / axis.stride;
      split_padding(axis, (axis.outputs - 1) * axis.stride + axis.span() - axis.length, padding);
      continue;
    }
    const int64_t padded = axis.length + axis.pad_begin + axis.pad_end;
    OPDIFF_REQUIRE(padded >= axis.span(),
                   "the kernel spans {} elements, but axis {} has only {} with its padding",
                   axis.span(), k + 2, padded);
    axis.outputs = (padded - axis.span()) / axis.stride + 1;
  }
  element_count(geometry.result_shape());
  return geometry;
}

ConvGeometry ConvGeometry::transposed(const Node& node, const Shape& x, const Shape& w) {
  ConvGeometry geometry = unfinished_geometry(node, x, w);
  OPDIFF_REQUIRE(w[0] == x[1], "the input has {} channels, but the weights have shape {}", x[1],
                 to_text(w));
  geometry.filters = w[1];
  const int64_t count = std::ssize(geometry.axes);
  const ConvPadding padding = conv_padding(node);
  const Ints extra = conv_list(node, "output_padding", count, 0);
  // Some exporters put the batch and the channels in front.
  const Ints* given = node.find<Ints>("output_shape");
  const int64_t skipped = given && given->size() == x.size() ? 2 : 0;
  const Ints wanted = conv_list(node, "output_shape", skipped + count, 0);
  for (int64_t k = 0; k < count; ++k) {
    ConvAxis& axis = geometry.axes[k];
    OPDIFF_REQUIRE(extra[k] < std::max(axis.stride, axis.dilation),
                   "output_padding must be less than the stride or the dilation, but is {}",
                   to_text(extra));
    const int64_t full = (axis.length - 1) * axis.stride + axis.span() + extra[k];
    if (given || is_same_padding(padding)) {
      axis.outputs = given ? wanted[skipped + k] : axis.length * axis.stride;
      split_padding(axis, full - axis.outputs, padding);
      continue;
    }
    axis.outputs = full - axis.pad_begin - axis.pad_end;
    OPDIFF_REQUIRE(axis.outputs >= 0, "pads remove {} elements of axis {}, which has only {}",
                   axis.pad_begin + axis.pad_end, k + 2, full);
  }
  element_count(geometry.result_shape());
  return geometry;
}

Shape ConvGeometry::result_shape() const {
  Shape shape{images, groups * filters};
  for (const ConvAxis& axis : axes) shape.push_back(axis.outputs);
  return shape;
}

void ConvGeometry::check_bias(const Tensor& bias) const {
  OPDIFF_REQUIRE(bias.shape() == Shape{groups * filters}, "B must have shape [{}], but has {}",
                 groups * filters, to_text(bias.shape()));
}

ProductSums ConvGeometry::sums() const {
  return ProductSums::of(result_shape(), conv_loops(*this, false));
}

ProductSums ConvGeometry::transposed_sums() const {
  Shape phases;
  int64_t terms = channels;
  for (const ConvAxis& axis : axes) {
    phases.push_back(std::min(axis.stride, axis.outputs));
    // A backend may add the zeros between the inputs too, but that rounds nothing.
    terms *= (axis.kernel - 1) / (axis.stride / std::gcd(axis.stride, axis.dilation)) + 1;
  }
  const auto part = [whole = conv_loops(*this, true), phases](int64_t number) {
    Contraction loops = whole;
    const Ints phase = unflatten(number, phases);
    for (size_t k = 0; k < phase.size(); ++k) keep_phase(loops.columns[k], loops.start, phase[k]);
    return loops;
  };
  return {result_shape(), terms, part, element_count(phases)};
}

std::vector<AttributeRule> conv_attributes(std::vector<AttributeRule> more) {
  using enum AttributeLayout;
  std::vector<AttributeRule> rules{{.name = "kernel_shape", .layout = kPerSpatialAxis},
                                   {.name = "strides", .layout = kPerSpatialAxis},
                                   {.name = "pads", .layout = kSpatialPairs},
                                   {.name = "dilations", .layout = kPerSpatialAxis},
                                   {.name = "group", .default_value = 1}};
  append(rules, std::move(more));
  return rules;
}

AttributeRule conv_auto_pad() {
  return {.name = "auto_pad", .choices = {"NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID"}};
}

void require_conv_floats(const Invocation& call) {
  const Tensor& x = call.input(0);
  require_float(x, "X");
  require_type_since(x, x.type() == ElementType::kBfloat16 ? 22 : 1, call.opset);
  const Operator& op = operator_named(call.node.op_type);
  for (size_t slot = 1; slot < call.inputs.size(); ++slot) {
    if (call.inputs[slot]) require_same_type(x, "X", *call.inputs[slot], op.input(slot).name);
  }
}

}  // namespace opdiff

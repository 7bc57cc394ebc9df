#include <algorithm>
#include <cmath>

#include "reference_ops/schema/operator.h"

namespace opdiff {
namespace {

constexpr Reading kPaddingIsZero{"pool_padding_is_zero", false,
                                 "the padding counts as zeros, and so hides negative values"};

enum AutoPad { kNotSet, kSameUpper, kSameLower, kValid };

// How the windows lie along one spatial axis.
struct WindowAxis {
  int64_t length;  // of the input
  int64_t kernel;
  int64_t stride;
  int64_t dilation;
  int64_t pad_begin;
  int64_t windows = 0;

  // The position of window j's first element inside the input, and how many it has there.
  [[nodiscard]] std::pair<int64_t, int64_t> taps(int64_t j) const {
    const int64_t start = j * stride - pad_begin;
    const int64_t skipped = std::max<int64_t>(-start + dilation - 1, 0) / dilation;
    const int64_t reached = std::min(kernel, (length - start + dilation - 1) / dilation);
    return {start + skipped * dilation, reached - skipped};
  }
};

// An attribute with `count` entries, none below `lowest`, which is also the default.
Ints spatial_list(const Node& node, std::string_view name, int64_t count, int64_t lowest) {
  Ints list = node.get(name, Ints(count, lowest));
  OPDIFF_REQUIRE(std::ssize(list) == count, "{} must have {} entries, but is {}", name, count,
                 to_text(list));
  OPDIFF_REQUIRE(std::ranges::min(list) >= lowest && std::ranges::max(list) <= kMaxElements,
                 "{} must lie in [{}, {}], but is {}", name, lowest, kMaxElements, to_text(list));
  return list;
}

std::vector<WindowAxis> window_axes(const Invocation& call) {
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
  std::vector<WindowAxis> axes;
  for (int64_t k = 0; k < count; ++k) {
    WindowAxis axis{shape[k + 2], kernel[k], strides[k], dilations[k], pads[k]};
    const int64_t extent = (axis.kernel - 1) * axis.dilation + 1;
    if (auto_pad == kSameUpper || auto_pad == kSameLower) {
      axis.windows = (axis.length + axis.stride - 1) / axis.stride;
      const int64_t padding =
          std::max<int64_t>((axis.windows - 1) * axis.stride + extent - axis.length, 0);
      axis.pad_begin = (padding + (auto_pad == kSameLower ? 1 : 0)) / 2;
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

Tensors infer_max_pool(const Invocation& call) {
  using enum ElementType;
  const Tensor& x = call.input(0);
  require_type(x, "X", {kFloat16, kFloat32, kFloat64, kBfloat16, kInt8, kUint8});
  require_type_since(x,
                     x.type() == kBfloat16        ? 22
                     : x.type_info().is_integer() ? 12
                                                  : 1,
                     call.opset);
  OPDIFF_REQUIRE(call.opset >= 8 || !call.node.has_output(1), "the output Indices needs opset 8");
  const std::vector<WindowAxis> axes = window_axes(call);
  Shape shape{x.shape()[0], x.shape()[1]};
  for (const WindowAxis& axis : axes) shape.push_back(axis.windows);
  return {Tensor::placeholder(x.type(), shape), Tensor::placeholder(kInt64, shape)};
}

// The elements of the input that one element of the output is the largest of.
struct Window {
  Ints positions;  // in the flattened input
  Ints indices;    // the same, as the output Indices counts them
  bool has_padding = false;
};

void for_each_window(const Invocation& call, const Shape& result,
                     const std::function<void(int64_t, const Window&)>& visit) {
  const std::vector<WindowAxis> axes = window_axes(call);
  const Ints strides = row_major_strides(call.input(0).shape());
  const bool is_column_major = flag_of(call.node, "storage_order");
  Ints index(result.size());
  Ints firsts(axes.size());
  Shape counts(axes.size());
  Window window;
  for (int64_t at = 0, size = element_count(result); at < size; ++at, advance(index, result)) {
    window.positions.clear();
    window.indices.clear();
    window.has_padding = false;
    for (size_t k = 0; k < axes.size(); ++k) {
      std::tie(firsts[k], counts[k]) = axes[k].taps(index[k + 2]);
      OPDIFF_REQUIRE(counts[k] > 0, "a window on axis {} holds only padding, and so has no maximum",
                     k + 2);
      window.has_padding |= counts[k] < axes[k].kernel;
    }
    Ints tap(axes.size());
    do {
      int64_t row_major = index[0] * strides[0] + index[1] * strides[1];
      int64_t column_major = row_major;
      for (int64_t k = 0, column_stride = 1; k < std::ssize(axes);
           column_stride *= axes[k++].length) {
        const int64_t coordinate = firsts[k] + tap[k] * axes[k].dilation;
        row_major += coordinate * strides[k + 2];
        column_major += coordinate * column_stride;
      }
      window.positions.push_back(row_major);
      window.indices.push_back(is_column_major ? column_major : row_major);
    } while (advance(tap, counts));
    visit(at, window);
  }
}

// Of equal elements the first wins, and NaN wins over any number.
Tensors evaluate_max_pool(const Invocation& call) {
  const Tensor& x = call.input(0);
  const Shape shape = infer_max_pool(call)[0].shape();
  const std::vector<double> values = x.reals();
  Tensor y(x.type(), shape);
  Tensor indices(ElementType::kInt64, shape);
  for_each_window(call, shape, [&](int64_t at, const Window& window) {
    const auto best = std::ranges::max_element(window.positions, [&](int64_t a, int64_t b) {
      return !std::isnan(values[a]) && !(values[a] >= values[b]);
    });
    const bool zero_wins = window.has_padding && values[*best] < 0 && call.reads(kPaddingIsZero);
    y.set_bits(at, zero_wins ? 0 : x.bits_at(*best));
    indices.set_bits(at, window.indices[best - window.positions.begin()]);
  });
  return {y, indices};
}

// ONNX does not say which of equal elements Indices points at, or what a NaN gives. So an index may
// be that of any element that can be the largest, and a window with a NaN may give anything.
Bounds bound_max_pool(const BoundInvocation& bounding) {
  const Tensors nominal = evaluate_max_pool(bounding.call);
  const Bound& x = *bounding.inputs[0];
  const bool is_float = x.nominal().type_info().is_float();
  Intervals operands = is_float ? x.loaded(bounding.model()) : x.ranges();
  // Models mask elements with -infinity, which loses to every number.
  for (int64_t i = 0; x.exact() && i < x.nominal().size(); ++i) {
    if (x.nominal().real_at(i) == -HUGE_VAL) operands[i] = Interval::point(-HUGE_VAL);
  }
  Intervals maxima;
  Intervals indices;
  for_each_window(bounding.call, nominal[0].shape(), [&](int64_t /*at*/, const Window& window) {
    Interval largest = Interval::point(-HUGE_VAL);
    for (const int64_t position : window.positions)
      largest = {std::max(largest.low, operands[position].low),
                 std::max(largest.high, operands[position].high)};
    Interval index{HUGE_VAL, -HUGE_VAL};
    for (size_t k = 0; k < window.positions.size(); ++k) {
      if (largest.bounded() && operands[window.positions[k]].high < largest.low) continue;
      const auto candidate = static_cast<double>(window.indices[k]);
      index = {std::min(index.low, candidate), std::max(index.high, candidate)};
    }
    if (window.has_padding && bounding.call.reads(kPaddingIsZero))
      largest = clamp(largest, 0, HUGE_VAL);
    maxima.push_back(largest.bounded() ? largest : Interval::unbounded());
    indices.push_back(index);
  });
  return {!is_float && x.exact() ? Bound(nominal[0]) : Bound(nominal[0], std::move(maxima)),
          Bound(nominal[1], std::move(indices))};
}

}  // namespace

Operators max_pool_operators() {
  using enum AttributeLayout;
  return {{.op_type = "MaxPool",
           .family = "pool",
           .kind = OperatorKind::kSelect,
           .inputs = {{"X", OperandRole::kData}},
           .max_outputs = 2,
           .attributes = {{.name = "kernel_shape", .layout = kPerSpatialAxis},
                          {.name = "strides", .layout = kPerSpatialAxis},
                          {.name = "pads", .layout = kSpatialPairs},
                          {.name = "dilations", .since = 10, .layout = kPerSpatialAxis},
                          {.name = "auto_pad",
                           .choices = {"NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID"}},
                          {.name = "ceil_mode", .since = 10, .default_value = 0},
                          {.name = "storage_order", .since = 8, .default_value = 0}},
           .readings = {&kPaddingIsZero},
           .infer = infer_max_pool,
           .evaluate = evaluate_max_pool,
           .bound = bound_max_pool,
           .keeps_quantization = true}};
}

}  // namespace opdiff

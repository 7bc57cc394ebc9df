#include <algorithm>
#include <cmath>

#include "reference_ops/ops/pool/windows.h"

namespace opdiff::pool {
namespace {

constexpr Reading kPaddingIsZero{"pool_padding_is_zero", false,
                                 "the padding counts as zeros, and so hides negative values"};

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
  const Shape shape = pooled_shape(x.shape(), window_axes(call));
  if (call.node.outputs.size() < 2) return {Tensor::placeholder(x.type(), shape)};
  return {Tensor::placeholder(x.type(), shape), Tensor::placeholder(kInt64, shape)};
}

void require_elements(const WindowSpan& span, size_t spatial_axis) {
  OPDIFF_REQUIRE(span.count > 0, "a window on axis {} holds only padding, and so has no maximum",
                 spatial_axis + 2);
}

// Pools one axis of [outer, length, inner].
template <class T, class Larger>
std::vector<T> maxima_along(std::span<const T> x, const WindowAxis& axis,
                            const std::vector<WindowSpan>& spans, int64_t inner, Larger larger) {
  std::vector<T> y(x.size() / axis.length * axis.windows);
  T* to = y.data();
  for (int64_t start = 0; start < std::ssize(x); start += axis.length * inner) {
    for (const WindowSpan& span : spans) {
      const T* from = &x[start + span.first * inner];
      if (inner == 1) {
        T best = *from;
        for (int64_t tap = 1; tap < span.count; ++tap)
          best = larger(best, from[tap * axis.dilation]);
        *to++ = best;
        continue;
      }
      std::copy_n(from, inner, to);
      for (int64_t tap = 1; tap < span.count; ++tap) {
        from += axis.dilation * inner;
        for (int64_t i = 0; i < inner; ++i) to[i] = larger(to[i], from[i]);
      }
      to += inner;
    }
  }
  return y;
}

// Pools one axis at a time. The last goes first, so that a window's elements meet in their order.
template <class T, class Larger>
void separable_maxima(std::span<const T> x, const WindowAxes& axes, std::span<T> y, Larger larger) {
  if (y.empty()) return;
  std::vector<std::vector<WindowSpan>> spans;
  size_t plane = 1;
  for (const WindowAxis& axis : axes) {
    for (const WindowSpan& span : spans.emplace_back(axis.spans()))
      require_elements(span, spans.size() - 1);
    plane *= axis.length;
  }
  auto to = y.begin();
  for (size_t start = 0; start < x.size(); start += plane) {
    std::span<const T> pooled = x.subspan(start, plane);
    std::vector<T> buffer;
    int64_t inner = 1;
    for (size_t k = axes.size(); k-- > 0; inner *= axes[k].windows) {
      buffer = maxima_along(pooled, axes[k], spans[k], inner, larger);
      pooled = buffer;
    }
    to = std::ranges::copy(pooled, to).out;
  }
}

// Of equal elements the first wins, and NaN wins over any number.
Tensor maxima_of(const Tensor& x, const WindowAxes& axes) {
  Tensor y(x.type(), pooled_shape(x.shape(), axes));
  const auto is_nan = [](float value) { return std::isnan(value); };
  if (x.type() == ElementType::kFloat32 && std::ranges::count_if(x.values<float>(), is_nan) == 0) {
    separable_maxima(x.values<float>(), axes, y.writable_values<float>(),
                     [](float a, float b) { return b > a ? b : a; });
    return y;
  }
  const std::vector<double> values = x.reals();
  const Ints positions = iota(x.size());
  Ints winners(y.size());
  separable_maxima<int64_t>(positions, axes, winners, [&](int64_t a, int64_t b) {
    return std::isnan(values[a]) || values[a] >= values[b] ? a : b;
  });
  for (int64_t i = 0; i < y.size(); ++i) y.set_bits(i, x.bits_at(winners[i]));
  return y;
}

Intervals max_pool_operands(const BoundInvocation& bounding) {
  const Bound& x = *bounding.inputs[0];
  Intervals operands = x.nominal().type_info().is_float() ? x.loaded(bounding.model()) : x.ranges();
  // Models mask elements with -infinity, which loses to every number.
  for (int64_t i = 0; x.exact() && i < std::ssize(operands); ++i) {
    if (!operands[i].bounded() && x.nominal().real_at(i) == -HUGE_VAL)
      operands[i] = Interval::point(-HUGE_VAL);
  }
  return operands;
}

Interval larger_range(Interval a, Interval b) {
  return {std::max(a.low, b.low), std::max(a.high, b.high)};
}

Bound bound_maxima(const BoundInvocation& bounding, const WindowAxes& axes) {
  const Bound& x = *bounding.inputs[0];
  Tensor nominal = maxima_of(x.nominal(), axes);
  if (!nominal.type_info().is_float() && x.exact()) return Bound(std::move(nominal));
  Intervals maxima(nominal.size());
  separable_maxima<Interval>(max_pool_operands(bounding), axes, maxima,
                             [](Interval a, Interval b) { return larger_range(a, b); });
  for (Interval& range : maxima) range = range.bounded() ? range : Interval::unbounded();
  return {std::move(nominal), std::move(maxima)};
}

// Whether the maxima alone will do, so that no window's elements need to be listed.
bool needs_only_maxima(const Invocation& call) {
  return call.node.outputs.size() < 2 && !call.reads(kPaddingIsZero) &&
         !call.options.definition_only;
}

// The elements of the input that one element of the output is the largest of.
struct Window {
  Ints positions;  // in the flattened input
  Ints indices;    // the same, as the output Indices counts them
  bool has_padding = false;
};

void for_each_window(const Invocation& call, const Shape& result,
                     const std::function<void(int64_t, const Window&)>& visit) {
  const WindowAxes axes = window_axes(call);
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
      const WindowSpan span = axes[k].span(index[k + 2]);
      require_elements(span, k);
      firsts[k] = span.first;
      counts[k] = span.count;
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

Tensors evaluate_max_pool(const Invocation& call) {
  const Tensor& x = call.input(0);
  const Shape shape = infer_max_pool(call)[0].shape();
  if (needs_only_maxima(call)) return {maxima_of(x, window_axes(call))};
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
  if (needs_only_maxima(bounding.call)) {
    infer_max_pool(bounding.call);
    return {bound_maxima(bounding, window_axes(bounding.call))};
  }
  const Tensors nominal = evaluate_max_pool(bounding.call);
  const Bound& x = *bounding.inputs[0];
  const bool is_float = x.nominal().type_info().is_float();
  const Intervals operands = max_pool_operands(bounding);
  Intervals maxima;
  Intervals indices;
  for_each_window(bounding.call, nominal[0].shape(), [&](int64_t /*at*/, const Window& window) {
    Interval largest = Interval::point(-HUGE_VAL);
    for (const int64_t position : window.positions)
      largest = larger_range(largest, operands[position]);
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

WindowAxes global_max_axes(const Invocation& call) {
  const Tensor& x = call.input(0);
  require_float(x, "X");
  require_type_since(x, x.type() == ElementType::kBfloat16 ? 22 : 1, call.opset);
  return global_window_axes(call);
}

Tensors infer_global_max_pool(const Invocation& call) {
  const Tensor& x = call.input(0);
  return {Tensor::placeholder(x.type(), pooled_shape(x.shape(), global_max_axes(call)))};
}

Tensors evaluate_global_max_pool(const Invocation& call) {
  return {maxima_of(call.input(0), global_max_axes(call))};
}

Bounds bound_global_max_pool(const BoundInvocation& bounding) {
  return {bound_maxima(bounding, global_max_axes(bounding.call))};
}

}  // namespace
}  // namespace opdiff::pool

namespace opdiff {

Operators max_pool_operators() {
  return {{.op_type = "MaxPool",
           .family = "pool",
           .kind = OperatorKind::kSelect,
           .inputs = {{"X", OperandRole::kData}},
           .max_outputs = 2,
           .attributes = pool::window_attributes(
               10, 10, {{.name = "storage_order", .since = 8, .default_value = 0}}),
           .readings = {&pool::kPaddingIsZero},
           .infer = pool::infer_max_pool,
           .evaluate = pool::evaluate_max_pool,
           .bound = pool::bound_max_pool,
           .keeps_quantization = true},
          {.op_type = "GlobalMaxPool",
           .family = "pool",
           .kind = OperatorKind::kSelect,
           .inputs = {{"X", OperandRole::kData}},
           .infer = pool::infer_global_max_pool,
           .evaluate = pool::evaluate_global_max_pool,
           .bound = pool::bound_global_max_pool,
           .keeps_quantization = true}};
}

}  // namespace opdiff

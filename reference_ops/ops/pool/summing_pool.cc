#include <utility>

#include "reference_ops/ops/norm/lp_norm.h"
#include "reference_ops/ops/pool/windows.h"

// The poolings that add up each window.
namespace opdiff::formula {
namespace {

constexpr Reading kDivisorCountsOverhang{
    "pool_divisor_counts_overhang", false,
    "with ceil_mode, the divisor counts cells beyond the padding", [](const Invocation& call) {
      return flag_of(call.node, "ceil_mode") && flag_of(call.node, "count_include_pad");
    }};

// Each group is one channel of one sample.
struct PooledPlanes : Formula {
  pool::WindowAxes axes;
  std::vector<std::vector<pool::WindowSpan>> spans;
  Shape pooled;

  explicit PooledPlanes(const Invocation& call) {
    const Tensor& x = float_input(call, 0, 22);
    axes = call.node.op_type.starts_with("Global") ? pool::global_window_axes(call)
                                                   : pool::window_axes(call);
    const Shape shape = pool::pooled_shape(x.shape(), axes);
    forms = {Tensor::placeholder(x.type(), shape)};
    pooled.assign(shape.begin() + 2, shape.end());
    groups = shape[0] * shape[1];
    if (!x.has_elements() || !has_results()) return;
    for (const pool::WindowAxis& axis : axes) spans.push_back(axis.spans());
  }

  // Gives each window of the plane the result `value(its index)`.
  template <class A, class Value>
  void output_windows(A& a, int64_t plane, const Value& value) const {
    Ints window(axes.size());
    int64_t at = plane * element_count(pooled);
    do {
      a.output(0, at++, [&] { return value(window); });
    } while (advance(window, pooled));
  }

  // Visits the positions of a window's elements. `outer` is the flat index on the axes before `k`.
  template <class Visit>
  void for_each_tap(const Ints& window, int64_t outer, const Visit& visit, size_t k = 0) const {
    if (axes.empty()) return visit(outer);
    const pool::WindowSpan& span = spans[k][window[k]];
    const int64_t first = outer * axes[k].length + span.first;
    if (k + 1 == axes.size()) {
      for (int64_t tap = 0; tap < span.count; ++tap) visit(first + tap * axes[k].dilation);
      return;
    }
    for (int64_t tap = 0; tap < span.count; ++tap)
      for_each_tap(window, first + tap * axes[k].dilation, visit, k + 1);
  }
};

struct AveragePool : PooledPlanes {
  bool counts_padding;
  bool counts_overhang;

  explicit AveragePool(const Invocation& call)
      : PooledPlanes(call),
        counts_padding(call.node.get<int64_t>("count_include_pad", 0) != 0),
        counts_overhang(counts_padding && call.reads(kDivisorCountsOverhang)) {}

  template <class A>
  void compute(A& a, int64_t plane) const {
    output_windows(a, plane, [&](const Ints& window) {
      auto sum = a.sum();
      for_each_tap(window, plane, [&](int64_t at) { sum.add(a.input(0, at)); });
      // Each term may be multiplied by a rounded reciprocal, and there may be one for each axis.
      auto mean = a.summed(sum, 2 * static_cast<double>(axes.size()));
      double divisor = 1;
      for (size_t k = 0; k < axes.size(); ++k) {
        // A product of this size is still exact after one more axis.
        if (divisor > 0x1p24) mean = mean / std::exchange(divisor, 1);
        const pool::WindowSpan& span = spans[k][window[k]];
        const int64_t cells = counts_padding ? span.padded : span.count;
        divisor *= static_cast<double>(counts_overhang ? axes[k].kernel : cells);
      }
      return mean / divisor;
    });
  }
};

struct LpPool : PooledPlanes {
  // MPFR's exponents hold this power of any double.
  static constexpr double kHighestPower = 65536;
  double p;

  explicit LpPool(const Invocation& call)
      : PooledPlanes(call),
        p(call.opset < 2 ? call.node.get("p", 2.0F)
                         : static_cast<double>(attribute_of<int64_t>(call.node, "p"))) {
    OPDIFF_REQUIRE(p > 0 && p <= kHighestPower, "p must lie in (0, {}], but is {}", kHighestPower,
                   p);
  }

  template <class A>
  void compute(A& a, int64_t plane) const {
    output_windows(a, plane, [&](const Ints& window) {
      return lp_norm(a, p, [&](const auto& visit) { for_each_tap(window, plane, visit); });
    });
  }
};

Operator summing_pool(std::string_view op_type, std::vector<AttributeRule> attributes) {
  return {.op_type = op_type,
          .family = "pool",
          .kind = OperatorKind::kReduction,
          .inputs = {{"X", OperandRole::kData}},
          .attributes = std::move(attributes)};
}

}  // namespace
}  // namespace opdiff::formula

namespace opdiff {

Operators summing_pool_operators() {
  using namespace formula;
  const AttributeRule p{.name = "p", .default_value = 2};
  const AttributeRule counts_padding{.name = "count_include_pad", .since = 7, .default_value = 0};
  Operator average = summing_pool("AveragePool", pool::window_attributes(19, 10, {counts_padding}));
  average.readings = {&kDivisorCountsOverhang};
  return {computed_by<AveragePool>(average),
          computed_by<AveragePool>(summing_pool("GlobalAveragePool", {})),
          computed_by<LpPool>(summing_pool("LpPool", pool::window_attributes(18, 18, {p}))),
          computed_by<LpPool>(summing_pool("GlobalLpPool", {p}))};
}

}  // namespace opdiff

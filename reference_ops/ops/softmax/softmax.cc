#include "reference_ops/ops/softmax/weights.h"

namespace opdiff::formula {
namespace {

constexpr Reading kSoftmaxNeverFlattens{
    "softmax_never_flattens", false,
    "it works along one axis, but before opset 13 the axes after that one belong to the row too",
    [](const Invocation& call) { return call.opset < 13; }};

// Each group is one row. Before opset 13, a row spans the axis and all that follow it.
struct SoftmaxRows : Formula {
  int64_t length;
  int64_t stride;

  explicit SoftmaxRows(const Invocation& call) {
    const Tensor& x = float_input(call, 0, 13);
    const int64_t axis = call.node.get<int64_t>("axis", call.opset < 13 ? 1 : -1);
    const AroundAxis around(x.shape(), resolve_axis(axis, x.rank(), "axis"));
    const bool flattens = call.opset < 13 && !call.reads(kSoftmaxNeverFlattens);
    length = around.length * (flattens ? around.inner : 1);
    stride = flattens ? 1 : around.inner;
    groups = around.outer * stride;
    forms = {Tensor::placeholder(x.type(), x.shape())};
  }

  [[nodiscard]] int64_t start(int64_t row) const {
    return row / stride * length * stride + row % stride;
  }

  template <class A>
  [[nodiscard]] auto scores(const A& a, int64_t first) const {
    std::vector row(length, a.number(0));
    for (int64_t i = 0; i < length; ++i) row[i] = a.score(0, first + i * stride);
    return row;
  }
};

struct Softmax : SoftmaxRows {
  using SoftmaxRows::SoftmaxRows;

  template <class A>
  void compute(A& a, int64_t row) const {
    const int64_t first = start(row);
    const SoftmaxWeights<A> softmax(a, scores(a, first));
    const auto inverse = softmax.inverse_sum(a);
    for (int64_t i = 0; i < length; ++i)
      a.output(
          0, first + i * stride, [&] { return softmax.weights[i] * inverse; }, 0);
  }
};

struct LogSoftmax : SoftmaxRows {
  using SoftmaxRows::SoftmaxRows;

  template <class A>
  void compute(A& a, int64_t row) const {
    const int64_t first = start(row);
    const auto x = scores(a, first);
    const SoftmaxWeights<A> softmax(a, x);
    auto logarithm = a.log1p(softmax.excess);
    if constexpr (A::kBounds) {
      // The shift may be added to the logarithm before both are taken from the score.
      logarithm.radius += a.model.activation * std::max(1.0, logarithm.magnitude()) +
                          a.model.storage * (softmax.shift.magnitude() + logarithm.magnitude());
    }
    const bool is_finite = a.range(softmax.excess + 1.0).bounded();
    for (int64_t i = 0; i < length; ++i) {
      a.output(0, first + i * stride, [&] {
        if (is_finite && a.is_minus_infinity(x[i])) return x[i];
        return a.rounded(x[i] - softmax.shift) - logarithm;
      });
    }
  }
};

// Of equal elements the first wins, and NaN wins over any number.
Tensors evaluate_hardmax(const Invocation& call) {
  const SoftmaxRows rows(call);
  const Elements x(&call.input(0));
  Tensor y(rows.forms[0].type(), rows.forms[0].shape());
  for (int64_t row = 0; rows.length > 0 && row < rows.groups; ++row) {
    const int64_t first = rows.start(row);
    int64_t best = first;
    for (int64_t i = 1; i < rows.length && !std::isnan(x[best]); ++i) {
      if (!(x[first + i * rows.stride] <= x[best])) best = first + i * rows.stride;
    }
    y.set_real(best, 1);
  }
  return {y};
}

// Every element that can be the first of the largest may be 1.
Bounds bound_hardmax(const BoundInvocation& bounding) {
  const SoftmaxRows rows(bounding.call);
  Results no_results(bounding.call, {});
  std::vector<Intervals> no_ranges;
  const Allowance a(bounding, no_results, no_ranges, {});
  Intervals ranges(rows.forms[0].size());
  for (int64_t row = 0; rows.length > 0 && row < rows.groups; ++row) {
    const int64_t first = rows.start(row);
    Intervals x;
    for (const Ball score : rows.scores(a, first)) x.push_back(score.range());
    const auto surest = std::ranges::max_element(x, {}, &Interval::low);
    const bool is_undefined =
        std::ranges::any_of(x, [](Interval score) { return !(score.high < kInfinity); });
    Ints winners;
    for (int64_t i = 0; i < rows.length; ++i) {
      const bool wins_ties = i <= surest - x.begin();
      if (is_undefined || x[i].high > surest->low || (wins_ties && x[i].high == surest->low))
        winners.push_back(first + i * rows.stride);
    }
    for (const int64_t at : winners)
      ranges[at] = {winners.size() == 1 && !is_undefined ? 1.0 : 0.0, 1};
  }
  return {Bound(evaluate_hardmax(bounding.call)[0], std::move(ranges))};
}

Operator softmax_named(std::string_view op_type, OperatorKind kind) {
  return {.op_type = op_type,
          .family = "softmax",
          .kind = kind,
          .inputs = {{"input", OperandRole::kData}},
          .attributes = {{.name = "axis"}},
          .readings = {&kSoftmaxNeverFlattens}};
}

}  // namespace
}  // namespace opdiff::formula

namespace opdiff {

Operators softmax_operators() {
  using namespace formula;
  Operator hardmax = softmax_named("Hardmax", OperatorKind::kSelect);
  hardmax.infer = infer_formula<SoftmaxRows>;
  hardmax.evaluate = evaluate_hardmax;
  hardmax.bound = bound_hardmax;
  return {computed_by<Softmax>(softmax_named("Softmax", OperatorKind::kReduction)),
          computed_by<LogSoftmax>(softmax_named("LogSoftmax", OperatorKind::kReduction)), hardmax};
}

}  // namespace opdiff

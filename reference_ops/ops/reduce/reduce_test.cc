#include <random>

#include "reference_ops/test_support.h"

namespace opdiff::testing {
namespace {

TEST(Reduce, TakesAllAxesUnlessToldToTakeNone) {
  const Single sum{"ReduceSum", {floats({2, 2}, {1, 2, 3, 4})}};
  EXPECT_EQ(sum.run(), floats({1, 1}, {10}));
  EXPECT_EQ(sum.with("noop_with_empty_axes", 1).run(), floats({2, 2}, {1, 2, 3, 4}));
  EXPECT_EQ(sum.with_input(1, Tensor::list({0})).with("keepdims", 0).run(), floats({4, 6}));
}

TEST(Reduce, AMeanOfIntegersMayBeRoundedEitherWay) {
  const Interval mean = Single{"ReduceMean", {Tensor::list({1, 2})}}.bound().range(0);
  EXPECT_EQ(mean.low, 1);
  EXPECT_EQ(mean.high, 2);
}

TEST(Reduce, TheMaximumOfNothingIsMinusInfinityAndOfNanIsNan) {
  EXPECT_EQ((Single{"ReduceMax", {floats({0}, {})}}).run().real_at(0), -kInfinity);
  EXPECT_TRUE(std::isnan((Single{"ReduceMax", {floats({1, kNan, 2})}}).run().real_at(0)));
}

Tensor drawn_matrix(int64_t rows, int64_t columns, double low, double high, unsigned seed) {
  std::mt19937 random(seed);
  Reals values(rows * columns);
  for (double& value : values) value = low + (high - low) * std::ldexp(random(), -32);
  return floats({rows, columns}, values);
}

void expect_close_bound(const Single& single, int64_t i, float naive, double share = 1e-4) {
  const double y = single.run().real_at(i);
  const Bound bound = single.bound();
  EXPECT_TRUE(encloses(bound.range(i), y) && encloses(bound.range(i), naive)) << y << " " << naive;
  EXPECT_LT(bound.range(i).radius(), share * (1 + std::abs(y)));
  EXPECT_NEAR(bound.nominal().real_at(i), y, FLT_EPSILON * std::abs(y));
  EXPECT_TRUE(evaluate(single.graph(), {}, {.definition_only = true}).at(0) == single.run());
}

TEST(Reduce, EachReductionAdmitsAPlainFloatLoop) {
  struct Loop {
    const char* op_type;
    float start;
    float (*step)(float, float);
    float (*finish)(float) = [](float total) { return total; };
  };
  const auto add = [](float total, float x) { return total + x; };
  const auto add_square = [](float total, float x) { return total + x * x; };
  const auto logarithm = [](float total) { return std::log(total); };
  const std::vector<Loop> loops{
      {"ReduceSum", 0, add},
      {"ReduceMean", 0, add, [](float total) { return total * (1.F / 37); }},
      {"ReduceL1", 0, [](float total, float x) { return total + std::abs(x); }},
      {"ReduceSumSquare", 0, add_square},
      {"ReduceL2", 0, add_square, [](float total) { return std::sqrt(total); }},
      {"ReduceLogSum", 0, add, logarithm},
      {"ReduceLogSumExp", 0, [](float total, float x) { return total + std::exp(x); }, logarithm},
      {"ReduceProd", 1, [](float total, float x) { return total * x; }},
      {"ReduceMin", 9, [](float least, float x) { return std::min(least, x); }}};
  const Tensor x = drawn_matrix(37, 6, -1, 3, 1);
  for (const Loop& loop : loops) {
    SCOPED_TRACE(loop.op_type);
    for (int64_t column = 0; column < 6; ++column) {
      float total = loop.start;
      for (int64_t row = 0; row < 37; ++row)
        total = loop.step(total, x.values<float>()[row * 6 + column]);
      expect_close_bound({loop.op_type, {x, Tensor::list({0})}}, column, loop.finish(total));
    }
  }
}

TEST(Reduce, RunningTotalsAdmitAPlainFloatLoop) {
  const Tensor x = drawn_matrix(1, 20, -1, 3, 2);
  float sum = 0;
  float product = 1;
  for (int64_t i = 0; i < x.size(); ++i) {
    expect_close_bound({"CumProd", {x, Tensor::list({1})}, {{"exclusive", 1}}, 26}, i, product);
    sum += x.values<float>()[i];
    product *= x.values<float>()[i];
    expect_close_bound({"CumSum", {x, Tensor::list({1})}}, i, sum);
  }
}

TEST(Reduce, SumsAreRoundedOnce) {
  EXPECT_EQ((Single{"Sum", {floats({1}), floats({0x1p-24}), floats({0x1p-100})}}).run(),
            floats({1 + 0x1p-23}));
  EXPECT_EQ((Single{"ReduceSum", {floats({1e30, 1, -1e30})}}).run(), floats({1}));
  const Single masked{"ReduceLogSumExp", {floats({-kInfinity, 1000})}};
  EXPECT_EQ(masked.run(), floats({1000}));
  EXPECT_TRUE(encloses(masked.bound().range(0), 1000));
}

TEST(Reduce, LongIntegersAreExact) {
  const Tensor x = Tensor::list({INT64_MAX - 2, INT64_MAX});
  EXPECT_EQ((Single{"ReduceMean", {x}}).run().int_at(0), INT64_MAX - 1);
  EXPECT_EQ((Single{"ArgMax", {x}}).run().int_at(0), 1);
  EXPECT_EQ((Single{"ReduceL2", {x.reshaped({2, 1}), Tensor::list({1})}}).run().ints(), x.ints());
  EXPECT_TRUE((Single{"ReduceSum", {x}}).bound().has_undefined_element());
}

TEST(Reduce, RankingsAllowBothSidesOfANearTieOnly) {
  const Tensor x = floats({5, 1, 5, 3});
  const Single best{"ArgMax", {x}};
  const Single top{"TopK", {x, Tensor::list({3})}, {}, 22, 2};
  EXPECT_TRUE(best.bound().exact() && best.run().int_at(0) == 0);
  EXPECT_TRUE(best.with("select_last_index", 1).bound().exact());
  EXPECT_THAT(top.run(1).ints(), ElementsAre(0, 2, 3));
  EXPECT_TRUE(bound_graph(top.graph(), {}, {}).at(1).exact());

  // Narrow storage makes every operand uncertain.
  const Precision coarse{ElementType::kFloat16};
  const Interval winner = best.bound(coarse).range(0);
  EXPECT_TRUE(winner.low == 0 && winner.high == 2);
  const Bound indices = bound_graph(top.graph(), {}, coarse).at(1);
  EXPECT_TRUE(encloses(indices.range(0), 2) && encloses(indices.range(1), 0));
  EXPECT_TRUE(indices.range(2).low == 3 && indices.range(2).high == 3);
  EXPECT_THAT(error_in(top.with_input(1, Tensor::list({5}))), HasSubstr("from 0 to 4"));
}

TEST(Reduce, ADeterminantIsExactAndAdmitsEliminationInFloats) {
  EXPECT_EQ((Single{"Det", {floats({2, 2}, {0x1p23 + 1, 0x1p23, 0x1p23, 0x1p23 - 1})}}).run(),
            floats({}, {-1}));
  EXPECT_EQ((Single{"Det", {floats({2, 2}, {0, .5, 3, 0})}}).run(), floats({}, {-1.5}));
  for (const int64_t n : {1, 2, 3, 4, 7, 12}) {
    const Tensor x = drawn_matrix(n, n, -1, 1, n);
    Floats a(x.values<float>().begin(), x.values<float>().end());
    float product = 1;
    for (int64_t k = 0; k < n; ++k) {
      for (int64_t i = k + 1; i < n; ++i) {
        if (std::abs(a[i * n + k]) > std::abs(a[k * n + k])) {
          std::swap_ranges(a.begin() + i * n, a.begin() + (i + 1) * n, a.begin() + k * n);
          product = -product;
        }
        for (int64_t j = n - 1; j >= k; --j)
          a[i * n + j] -= a[i * n + k] / a[k * n + k] * a[k * n + j];
      }
      product *= a[k * n + k];
    }
    expect_close_bound({"Det", {x}}, 0, product, n < 5 ? 1e-4 : 3e-2);
  }
}

}  // namespace
}  // namespace opdiff::testing

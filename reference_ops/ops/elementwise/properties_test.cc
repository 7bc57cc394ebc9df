#include <random>

#include "reference_ops/core/gather.h"
#include "reference_ops/ops/elementwise/broadcast.h"
#include "reference_ops/test_support.h"

// Holds each operator to plain float code that shares nothing with the reference.
namespace opdiff::testing {
namespace {

constexpr int64_t kDrawnElements = 200;

// Half of the values are even over the range, and the others crowd towards its point nearest zero.
Tensor drawn_between(double low, double high, unsigned seed,
                     ElementType type = ElementType::kFloat32) {
  std::mt19937 random(seed);
  const double origin = std::clamp(0.0, low, high);
  Reals values(kDrawnElements);
  for (double& value : values) {
    const double even = low + (high - low) * std::ldexp(random(), -32);
    value = origin +
            std::ldexp(even - origin, random() % 2 == 0 ? 0 : -static_cast<int>(random() % 12));
  }
  return Tensor::from_reals(type, {kDrawnElements}, values);
}

void expect_same_without_fast_path(const Single& single) {
  EXPECT_TRUE(evaluate(single.graph(), {}, {.definition_only = true}).at(0) == single.run());
}

void expect_sound_and_tight(const Single& single, const std::function<float(int64_t)>& naive) {
  expect_same_without_fast_path(single);
  const Tensor exact = single.run();
  const Bound bound = single.bound();
  for (int64_t i = 0; i < exact.size(); ++i) {
    const double y = exact.real_at(i);
    const Interval range = bound.range(i);
    const double nudge = 1e-4 * (1 + std::abs(y));
    ASSERT_TRUE(encloses(range, y) && encloses(range, naive(i)) && !range.contains(y + nudge) &&
                !range.contains(y - nudge))
        << i << ": " << y << " and " << naive(i) << " in " << range.low << ", " << range.high;
    ASSERT_NEAR(bound.nominal().real_at(i), y, FLT_EPSILON * std::abs(y) + FLT_TRUE_MIN);
  }
}

struct NaiveFunction {
  const char* op_type;
  double low;
  double high;
  float (*naive)(float);
  Attributes attributes{};
};

std::vector<NaiveFunction> naive_functions() {
  return {
      {"Exp", -110, 80, [](float x) { return std::exp2(x * 1.44269504F); }},
      {"Log", 0, 1e4, [](float x) { return std::log2(x) * 0.693147181F; }},
      {"Sqrt", 0, 1e4, [](float x) { return x * (1 / std::sqrt(x)); }},
      {"Reciprocal", -50, 50, [](float x) { return x / (x * x); }},
      {"Sin", -50, 50, [](float x) { return std::cos(x - 1.57079633F); }},
      {"Cos", -50, 50, [](float x) { return std::sin(x + 1.57079633F); }},
      {"Tan", -1.5, 1.5, [](float x) { return std::sin(x) / std::cos(x); }},
      {"Asin", -1, 1, [](float x) { return std::atan2(x, std::sqrt(1 - x * x)); }},
      {"Acos", -1, 1, [](float x) { return std::atan2(std::sqrt(1 - x * x), x); }},
      {"Atan", -50, 50, [](float x) { return std::atan(x); }},
      {"Sinh", -30, 30, [](float x) { return (std::exp(x) - std::exp(-x)) / 2; }},
      {"Cosh", -30, 30, [](float x) { return (std::exp(x) + std::exp(-x)) / 2; }},
      {"Asinh", -50, 50,
       [](float x) { return std::copysign(std::log(std::abs(x) + std::sqrt(x * x + 1)), x); }},
      {"Acosh", 1, 50, [](float x) { return std::log(x + std::sqrt(x * x - 1)); }},
      {"Atanh", -.99, .99, [](float x) { return std::log((1 + x) / (1 - x)) / 2; }},
      {"Gelu", -20, 20, [](float x) { return x / 2 * (1 + std::erf(x / 1.41421356F)); }},
      {"Gelu",
       -20,
       20,
       [](float x) { return x / 2 * (1 + std::tanh(0.79788456F * (x + 0.044715F * x * x * x))); },
       {{"approximate", "tanh"}}},
      {"Swish", -20, 20, [](float x) { return x / (1 + std::exp(-0.3F * x)); }, {{"alpha", 0.3F}}},
      {"Mish", -20, 20, [](float x) { return x * std::tanh(std::log(1 + std::exp(x))); }},
      {"HardSwish", -5, 5, [](float x) { return x * std::clamp(x * (1.F / 6) + .5F, 0.F, 1.F); }},
      {"HardSwish", -5, 5, [](float x) { return x * std::clamp(x + 3, 0.F, 6.F) / 6; }},
      {"Selu", -9, 9,
       [](float x) { return 1.05070102F * (x > 0 ? x : 1.67326319F * (std::exp(x) - 1)); }},
      {"Celu",
       -9,
       9,
       [](float x) { return x > 0 ? x : 3 * (std::exp(x / 3) - 1); },
       {{"alpha", 3.F}}},
      {"Shrink",
       -3,
       3,
       [](float x) { return x < -.5F  ? x + .3F
                            : x > .5F ? x - .3F
                                      : 0; },
       {{"bias", .3F}}},
      {"Relu", -3, 3, [](float x) { return (x + std::abs(x)) / 2; }},
      {"Round", -9, 9, [](float x) { return x + 0x1.8p23F - 0x1.8p23F; }},
      {"Sign", -9, 9, [](float x) { return x / std::abs(x); }},
      {"Abs", -9, 9, [](float x) { return std::max(x, -x); }},
      {"Neg", -9, 9, [](float x) { return 0 - x; }},
  };
}

TEST(ElementwiseProperties, FunctionsOfOneOperandAdmitPlainFloatCode) {
  for (const NaiveFunction& function : naive_functions()) {
    SCOPED_TRACE(function.op_type);
    const Tensor x = drawn_between(function.low, function.high, 1);
    expect_sound_and_tight({function.op_type, {x}, function.attributes, 24},
                           [&](int64_t i) { return function.naive(x.values<float>()[i]); });
  }
}

TEST(ElementwiseProperties, SpecialOperandsAndNarrowTypesNeedNoFastPath) {
  const Reals special{0,    -0.0, 1,    -1,    -3,        1e-45,      -1e-40,
                      88.8, -104, 3e38, -3e38, kInfinity, -kInfinity, kNan};
  for (const NaiveFunction& function : naive_functions()) {
    SCOPED_TRACE(function.op_type);
    const Single single{function.op_type, {floats(special)}, function.attributes, 24};
    expect_same_without_fast_path(single);
    const Tensor y = single.run();
    const Bound bound = single.bound();
    for (int64_t i = 0; i < y.size(); ++i) EXPECT_TRUE(bound.range(i).contains(y.real_at(i))) << i;
    if (single.op_type == "Celu") continue;  // it takes only float32
    expect_same_without_fast_path(
        single.with_input(0, drawn_between(function.low, function.high, 2, ElementType::kFloat16)));
  }
  const Tensor column = floats({std::ssize(special), 1}, special);
  for (const char* op_type : {"Add", "Sub", "Mul", "Div", "Pow"})
    expect_same_without_fast_path({op_type, {column, floats(special)}});
}

// The bound for a range must hold the result for each operand in it.
TEST(ElementwiseProperties, FunctionsOfOneOperandCoverAnUncertainOperand) {
  for (const NaiveFunction& function : naive_functions()) {
    SCOPED_TRACE(function.op_type);
    const Tensor x = drawn_between(function.low, function.high, 3);
    const Tensor other = drawn_between(function.low, function.high, 4);
    const Single single{function.op_type, {x}, function.attributes, 24};
    Intervals ranges;
    Reals between;
    for (int64_t i = 0; i < x.size(); ++i) {
      ranges.push_back(hull(Interval::point(x.real_at(i)), Interval::point(other.real_at(i))));
      between.push_back(ranges[i].low +
                        (ranges[i].high - ranges[i].low) * static_cast<double>(i % 5) / 4);
    }
    NamedBounds given{{"in0", Bound(x, ranges)}};
    const Bound bound = bound_graph(single.graph(), {}, {}, {}, {}, &given).at(0);
    const Tensor y = single.with_input(0, floats(between)).run();
    for (int64_t i = 0; i < y.size(); ++i) ASSERT_TRUE(bound.range(i).contains(y.real_at(i))) << i;
    EXPECT_TRUE(std::ranges::any_of(bound.ranges(), &Interval::bounded));
  }
}

TEST(ElementwiseProperties, FunctionsOfTwoOperandsAdmitTheUsualRewrites) {
  const Tensor positive = drawn_between(0, 30, 5);
  const Tensor signs = drawn_between(-4, 4, 6);
  const Tensor divisors = drawn_between(0.5, 9, 7);
  const auto expect = [](const Single& single, float (*naive)(float, float)) {
    SCOPED_TRACE(single.op_type);
    const auto x = single.inputs[0].value_or(Tensor()).reals();
    const auto y = single.inputs[1].value_or(Tensor()).reals();
    expect_sound_and_tight(single, [&](int64_t i) { return naive(x[i], y[i % y.size()]); });
  };
  expect({"Add", {signs, positive}}, [](float x, float y) { return x + y; });
  expect({"Sub", {signs, positive}}, [](float x, float y) { return x - y; });
  expect({"Mul", {signs, positive}}, [](float x, float y) { return x * y; });
  expect({"Div", {signs, positive}}, [](float x, float y) { return x * (1 / y); });
  expect({"Pow", {positive, signs}}, [](float x, float y) { return std::exp(y * std::log(x)); });
  expect({"Pow", {signs, floats({2})}}, [](float x, float) { return x * x; });
  expect({"Pow", {signs, Tensor::list({-3})}}, [](float x, float) { return 1 / x / x / x; });
  expect({"Pow", {positive, floats({.5})}}, [](float x, float) { return x / std::sqrt(x); });
  expect({"Mod", {positive, divisors}, {{"fmod", 1}}},
         [](float x, float y) { return x - std::trunc(x / y) * y; });
  expect({"PRelu", {signs, divisors}},
         [](float x, float y) { return x + (y - 1) * std::min(x, 0.F); });
  expect({"Mean", {signs, positive}}, [](float x, float y) { return x / 2 + y / 2; });
  expect({"Min", {signs, positive}}, [](float x, float y) { return x < y ? x : y; });
  expect({"Clip", {signs, floats({1})}}, [](float x, float y) { return x < y ? y : x; });
  expect({"LessOrEqual", {signs, positive}}, [](float x, float y) { return x <= y ? 1.F : 0.F; });
}

TEST(ElementwiseProperties, RunsVisitWhatBroadcastingWouldCopy) {
  std::mt19937 random(8);
  for (int trial = 0; trial < 300; ++trial) {
    Shape shape(random() % 5);
    for (int64_t& length : shape) length = static_cast<int64_t>(random() % 4);
    std::vector<Shape> operands(2, shape);
    for (Shape& operand : operands) {
      for (int64_t& length : operand) length = random() % 2 == 0 ? 1 : length;
      if (!operand.empty() && random() % 3 == 0) operand.erase(operand.begin());
    }
    std::array<Ints, 2> visited;
    elementwise::for_each_element<2>({shape, operands}, [&](int64_t, auto at) {
      for (const size_t k : {0, 1}) visited[k].push_back(at[k]);
    });
    for (const size_t k : {0, 1}) ASSERT_EQ(visited[k], broadcast_positions(operands[k], shape));
  }
}

}  // namespace
}  // namespace opdiff::testing

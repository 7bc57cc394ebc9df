
#include "reference_ops/ops/elementwise/unary.h"
#include "reference_ops/test_support.h"

namespace opdiff::testing {
namespace {

TEST(Elementwise, IntegerDivisionTruncatesAndRefusesZero) {
  const Single divide{"Div", {Tensor::list({-7, 7, INT64_MIN}), Tensor::list({2, 2, -1})}};
  EXPECT_THAT(divide.run().ints(), ElementsAre(-3, 3, INT64_MIN));
  EXPECT_THAT(error_in(divide.with_input(1, Tensor::list({0}))), HasSubstr("divided by 0"));
}

TEST(Elementwise, OnlyAnOverflowedIntegerIsUndefined) {
  const Bound sum =
      Single{"Add", {integers(ElementType::kInt8, {100, 1}), integers(ElementType::kInt8, {100})}}
          .bound();
  EXPECT_FALSE(sum.range(0).bounded());
  EXPECT_TRUE(encloses(sum.range(1), 101) && !sum.range(1).contains(100));
}

TEST(Elementwise, MaxPassesNanOnAndCeilKeepsTheSignOfZero) {
  EXPECT_TRUE(std::isnan((Single{"Max", {floats({1}), floats({kNan})}}).run().real_at(0)));
  EXPECT_EQ((Single{"Ceil", {floats({-.5, 1.25})}}).run(), floats({-0.0, 2}));
}

TEST(Elementwise, CastTruncatesToIntegersAndSaturatesSmallFloats) {
  const auto cast = [](const Reals& values, ElementType to) {
    return Single{"Cast", {floats(values)}, {{"to", static_cast<int64_t>(to)}}};
  };
  EXPECT_THAT(cast({-1.9, 1.9}, ElementType::kInt32).run().ints(), ElementsAre(-1, 1));
  EXPECT_FALSE(cast({300}, ElementType::kInt8).bound().range(0).bounded());
  const Single small = cast({1e6}, ElementType::kFloat8E5m2);
  EXPECT_EQ(small.run().real_at(0), 57344);
  EXPECT_EQ(small.with("saturate", 0).run().real_at(0), kInfinity);
}

TEST(Elementwise, ActivationsTakeTheirDefaults) {
  const Single leaky{"LeakyRelu", {floats({-2, 3})}};
  EXPECT_THAT(leaky.run().reals(), near({-.02, 3}));
  EXPECT_THAT(leaky.with("alpha", 0.5F).run().reals(), ElementsAre(-1, 3));
  EXPECT_THAT((Single{"HardSigmoid", {floats({-9, 1, 9})}}).run().reals(), near({0, .7, 1}));
  EXPECT_THAT((Single{"Relu", {Tensor::list({-4, 4})}}).run().ints(), ElementsAre(0, 4));
  EXPECT_THAT(error_in({"Tanh", {Tensor::list({1})}}), HasSubstr("must be a float"));
}

TEST(Elementwise, AFunctionOfMpfrAndLibmMakesAnOperator) {
  const Operator atan = unary({.op_type = "Atan"}, increasing_function(mpfr_atan, std::atan));
  const Tensor x = floats({1, -kInfinity});
  EXPECT_EQ(atan.evaluate({{}, {}, 22, {}, {&x}}).at(0), floats({M_PI / 4, -M_PI / 2}));
}

TEST(Elementwise, TfliteClampsToItsFusedActivation) {
  const Single add{
      "tfl.ADD", {floats({-3, 1, 9}), floats({1})}, {{"fused_activation_function", "RELU6"}}};
  EXPECT_THAT(add.run().reals(), ElementsAre(0, 2, 6));
}

// The bound of the node when its first input may lie anywhere in the ranges.
Bound with_uncertain_operand(const Single& single, Intervals ranges) {
  const Graph graph = single.graph();
  NamedBounds given{{"in0", Bound(graph.constants.at("in0"), std::move(ranges))}};
  return bound_graph(graph, {}, {}, {}, {}, &given).at(0);
}

TEST(Elementwise, LongIntegersAreExact) {
  const auto result = [](const char* op_type, int64_t a, int64_t b) {
    const Bound bound = Single{op_type, {Tensor::list({a}), Tensor::list({b})}}.bound();
    EXPECT_TRUE(bound.exact()) << op_type;
    return bound.nominal().int_at(0);
  };
  EXPECT_EQ(result("Pow", 3, 39), 4052555153018976267);
  EXPECT_EQ(result("Pow", -1, -3), -1);
  EXPECT_EQ(result("Div", INT64_MAX, 3), INT64_MAX / 3);
  EXPECT_EQ(result("Mod", -INT64_MAX, 10), 3);
  EXPECT_EQ(result("Mod", INT64_MIN, -1), 0);
  EXPECT_EQ(result("Max", INT64_MAX - 1, INT64_MAX), INT64_MAX);
  EXPECT_EQ(result("Less", INT64_MAX - 1, INT64_MAX), 1);
  EXPECT_TRUE(
      (Single{"Pow", {Tensor::list({3}), Tensor::list({40})}}).bound().has_undefined_element());
  EXPECT_TRUE((Single{"Abs", {Tensor::list({INT64_MIN})}}).bound().has_undefined_element());
  EXPECT_EQ((Single{"Pow", {floats({-1}), Tensor::list({INT64_MAX})}}).run(), floats({-1}));
}

TEST(Elementwise, AShiftLosesBitsAndIsUndefinedByTheWholeWidth) {
  const Bound shifted = Single{
      "BitShift",
      {integers(ElementType::kUint8, {129}), integers(ElementType::kUint8, {1, 8})},
      {{"direction",
        "LEFT"}}}.bound();
  EXPECT_TRUE(encloses(shifted.range(0), 2));
  EXPECT_FALSE(shifted.range(1).bounded());
}

TEST(Elementwise, OldOpsetsBroadcastFromAnAxis) {
  const Single add{"Add", {floats({2, 2}, {0, 0, 0, 0}), floats({1, 2})}, {{"broadcast", 1}}, 6};
  EXPECT_THAT(add.run().reals(), ElementsAre(1, 2, 1, 2));
  EXPECT_THAT(add.with("axis", 0).run().reals(), ElementsAre(1, 1, 2, 2));
  EXPECT_THAT(error_in(add.with("axis", 1).with_input(1, floats({2, 1}, {1, 2}))),
              HasSubstr("does not fit"));
  EXPECT_EQ((Single{"Cast", {floats({2.5})}, {{"to", "INT64"}}, 1}).run(), Tensor::list({2}));
}

TEST(Elementwise, AnUncertainOperandDecidesNothing) {
  const Single less{"Less", {floats({1, 1}), floats({1})}};
  EXPECT_TRUE(less.bound().exact());
  const Bound unsure = with_uncertain_operand(less, {{.9, 1.1}, {1, 1.1}});
  EXPECT_TRUE(encloses(unsure.range(0), 0) && encloses(unsure.range(0), 1) &&
              unsure.range(1).is_zero());
  const Single where{"Where", {integers(ElementType::kBool, {1}), floats({2}), floats({5})}};
  EXPECT_FALSE(where.bound().range(0).contains(5));
  EXPECT_TRUE(encloses(with_uncertain_operand(where, {{0, 1}}).range(0), 5));
}

TEST(Elementwise, MasksKeepTheirBounds) {
  // An exporter's mask: (1 − mask) · lowest + scores.
  Graph graph = Single{"Sub", {floats({1}), floats({0, 1})}}.graph();
  graph.constants.insert({{"lowest", floats({-FLT_MAX})}, {"scores", floats({-7})}});
  graph.nodes.push_back({"Mul", {"out0", "lowest"}, {"mask"}});
  graph.nodes.push_back({"Add", {"mask", "scores"}, {"masked"}});
  graph.outputs[0].name = "masked";
  const Bound masked = bound_graph(graph, {}, {}).at(0);
  EXPECT_TRUE(encloses(masked.range(0), -FLT_MAX) && masked.range(0).high < -3.4e38);
  EXPECT_TRUE(encloses(masked.range(1), -7) && masked.range(1).radius() < 1e-5);

  const Tensor infinite = floats({-kInfinity});
  EXPECT_EQ((Single{"Add", {infinite, floats({3})}}).bound().range(0).high, -kInfinity);
  EXPECT_TRUE(encloses(Single{"Exp", {infinite}}.bound().range(0), 0));
  EXPECT_TRUE(encloses(Single{"Max", {infinite, floats({3})}}.bound().range(0), 3));
  EXPECT_TRUE((Single{"Equal", {infinite, floats({kNan, -kInfinity})}}).bound().exact());
  EXPECT_TRUE((Single{"Where", {integers(ElementType::kBool, {1, 0}), floats({0}), infinite}})
                  .bound()
                  .exact());
}

TEST(Elementwise, CastRoundsToPowersOfTwoInThreeWays) {
  const Single cast{"Cast",
                    {floats({2.5, 3, 4, 0})},
                    {{"to", static_cast<int64_t>(ElementType::kFloat8E8m0)}},
                    24};
  EXPECT_THAT(cast.run().reals(), ElementsAre(4, 4, 4, 0x1p-127));
  EXPECT_THAT(cast.with("round_mode", "down").run().reals(), ElementsAre(2, 2, 4, 0x1p-127));
  EXPECT_THAT(cast.with("round_mode", "nearest").run().reals(), ElementsAre(2, 4, 4, 0x1p-127));
  EXPECT_TRUE(std::isnan(cast.with("saturate", 0).run().real_at(3)));
}

TEST(Elementwise, DropoutKeepsEverythingUnlessItTrains) {
  const Single dropout{"Dropout", {floats({1, 2}), floats({}, {.5})}, {}, 22, 2};
  EXPECT_EQ(dropout.run(), floats({1, 2}));
  EXPECT_THAT(dropout.run(1).ints(), ElementsAre(1, 1));
  const Single training = dropout.with_input(2, integers(ElementType::kBool, {1}));
  EXPECT_THAT(error_in(training), HasSubstr("random"));
  EXPECT_TRUE(training.bound().has_undefined_element());
}

}  // namespace
}  // namespace opdiff::testing

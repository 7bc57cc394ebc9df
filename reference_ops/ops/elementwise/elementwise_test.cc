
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

}  // namespace
}  // namespace opdiff::testing

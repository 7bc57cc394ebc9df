
#include "reference_ops/test_support.h"

namespace opdiff::testing {
namespace {

TEST(Quantize, RoundsTiesToEvenAndSaturates) {
  const Single quantize{
      "QuantizeLinear",
      {floats({1, 3, -1000}), floats({}, {2}), integers(ElementType::kInt8, {1})}};
  EXPECT_THAT(quantize.run().ints(), ElementsAre(1, 3, -128));
}

TEST(Quantize, ScalesGoByAxisOrByBlock) {
  const Tensor x = Tensor::from_ints(ElementType::kInt8, {2, 3}, {1, 1, 1, 1, 1, 1});
  const Single by_axis{"DequantizeLinear", {x, floats({1, 2, 3})}};
  EXPECT_THAT(by_axis.run().reals(), ElementsAre(1, 2, 3, 1, 2, 3));
  EXPECT_THAT(
      by_axis.with("block_size", 2).with_input(1, floats({2, 2}, {1, 2, 3, 4})).run().reals(),
      ElementsAre(1, 1, 2, 3, 3, 4));
  EXPECT_THAT(error_in(by_axis.with("axis", 0)), HasSubstr("have shape [2], but has [3]"));
}

TEST(Quantize, TflitesReferenceKernelRoundsTiesAwayFromZero) {
  const Single quantize{"tfl.QUANTIZE",    {floats({2.5 / 64, -2.5 / 64, 9})}, {}, 22, 1,
                        ElementType::kInt8};
  EXPECT_THAT(quantize.run().ints(), ElementsAre(3, -3, 127));
}

TEST(Quantize, ADynamicScaleCoversTheDataAndZero) {
  const Single quantize{"DynamicQuantizeLinear", {floats({-51, 459, 101})}, {}, 22, 3};
  EXPECT_EQ(quantize.run(1), floats({}, {2}));
  // Both -51 / 2 and 101 / 2 are ties, which a product with the reciprocal may round either way.
  EXPECT_EQ(quantize.run(2).int_at(0), 26);
  EXPECT_THAT(quantize.run().ints(), ElementsAre(0, 255, 76));
  const Interval tie = quantize.bound().range(2);
  EXPECT_TRUE(tie.low == 75 && tie.high == 77);
  EXPECT_TRUE(quantize.with_input(0, floats({0})).bound().has_undefined_element());
}

TEST(Quantize, AnExactTieMustGoToEvenBeforeOrAfterTheZeroPointIsAdded) {
  const Single even{"QuantizeLinear",
                    {floats({1.25}), floats({}, {0.5}), integers(ElementType::kInt8, {4})}};
  EXPECT_TRUE(even.bound().range(0).low == 6 && even.bound().range(0).high == 6);
  const Interval odd = even.with_input(2, integers(ElementType::kInt8, {5})).bound().range(0);
  EXPECT_TRUE(odd.low == 7 && odd.high == 8);
}

TEST(Quantize, TheBoundAdmitsAProductWithTheReciprocal) {
  constexpr float kScale = 0.0123F;
  Reals values;
  for (int half_steps = -250; half_steps < 250; ++half_steps)
    values.push_back(kScale * half_steps / 2);
  const Tensor x = floats(values);
  const Bound bound =
      Single{"QuantizeLinear", {x, floats({kScale}), integers(ElementType::kInt8, {0})}}.bound();
  for (int64_t i = 0; i < x.size(); ++i) {
    EXPECT_TRUE(encloses(bound.range(i), std::nearbyint(x.values<float>()[i] * (1 / kScale))));
    EXPECT_EQ(bound.range(i).high - bound.range(i).low, i % 2);
  }
}

}  // namespace
}  // namespace opdiff::testing

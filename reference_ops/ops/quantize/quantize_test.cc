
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

}  // namespace
}  // namespace opdiff::testing


#include "reference_ops/test_support.h"

namespace opdiff::testing {
namespace {

TEST(MatMul, RoundsOnce) {
  const Single product{"MatMul", {floats({1, 3}, {0x1p80, 1, -0x1p80}), floats({3, 1}, {1, 5, 1})}};
  EXPECT_EQ(product.run().real_at(0), 5);
}

TEST(MatMul, DropsTheAxisOfAVector) {
  EXPECT_EQ((Single{"MatMul", {floats({1, 2}), floats({2, 2, 1}, {1, 2, 3, 4})}}).run(),
            floats({2, 1}, {5, 11}));
}

TEST(MatMul, GemmScalesTransposesAndBroadcasts) {
  const Single gemm{"Gemm", {floats({1, 2}, {1, 2}), floats({2, 2}, {1, 2, 3, 4}), floats({10})}};
  EXPECT_THAT(gemm.run().reals(), ElementsAre(17, 20));
  EXPECT_THAT(gemm.with("transB", 1).with("alpha", 2.0F).with("beta", -1.0F).run().reals(),
              ElementsAre(0, 12));
}

}  // namespace
}  // namespace opdiff::testing

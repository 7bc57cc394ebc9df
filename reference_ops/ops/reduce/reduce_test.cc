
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

}  // namespace
}  // namespace opdiff::testing

#include "reference_ops/test_support.h"

namespace opdiff::testing {
namespace {

Single pool_of(const Reals& row, Attributes attributes) {
  return {"MaxPool", {floats({1, 1, std::ssize(row)}, row)}, std::move(attributes), 22, 2};
}

Bounds pool_bounds(const Single& single) { return bound_graph(single.graph(), {}, {}, {}); }

// The windows start at -1, 1 and 3. The one at 5 would lie in the padding at the end.
TEST(MaxPool, CeilModeAddsNoWindowThatStartsInThePadding) {
  const Single single = pool_of(
      {-5, -1, -2, -4, -3},
      {{"kernel_shape", Ints{2}}, {"strides", Ints{2}}, {"pads", Ints{1, 1}}, {"ceil_mode", 1}});
  const Tensors outputs = evaluate(single.graph(), {});
  EXPECT_EQ(outputs[0].reals(), (Reals{-5, -1, -3}));
  EXPECT_EQ(outputs[1].ints(), (Ints{0, 1, 4}));
}

// A dilated kernel of 2 spans 4 elements, so 3 of padding keep the length: 2 before and 1 after.
TEST(MaxPool, SameLowerPadsForTheDilatedKernel) {
  const Single single =
      pool_of({1, 2, 3, 4},
              {{"kernel_shape", Ints{2}}, {"dilations", Ints{3}}, {"auto_pad", "SAME_LOWER"}});
  EXPECT_EQ(evaluate(single.graph(), {})[0].reals(), (Reals{2, 3, 4, 2}));
}

TEST(MaxPool, AnIndexMayBeThatOfAnyOfEqualElements) {
  const Bounds bounds = pool_bounds(pool_of({1, 7, 7, 2}, {{"kernel_shape", Ints{4}}}));
  EXPECT_EQ(bounds[1].range(0).low, 1);
  EXPECT_EQ(bounds[1].range(0).high, 2);
}

TEST(MaxPool, AMaskedElementKeepsTheBoundTightButANanDoesNot) {
  const Bounds bounds = pool_bounds(pool_of({-HUGE_VAL, 3, NAN}, {{"kernel_shape", Ints{2}}}));
  EXPECT_EQ(bounds[0].range(0).low, 3);
  EXPECT_EQ(bounds[0].range(0).high, 3);
  EXPECT_FALSE(bounds[0].range(1).bounded());
}

TEST(MaxPool, AWindowOfOnlyPaddingIsAnError) {
  EXPECT_THAT(error_in(pool_of({1}, {{"kernel_shape", Ints{1}}, {"pads", Ints{1, 0}}})),
              HasSubstr("holds only padding"));
}

}  // namespace
}  // namespace opdiff::testing


#include "reference_ops/test_support.h"

namespace opdiff::testing {
namespace {

Tensor two_by_three() { return floats({2, 3}, {0, 1, 2, 3, 4, 5}); }

TEST(Layout, ReshapeCopiesZerosUnlessTheyAreAllowed) {
  const Single reshape{"Reshape", {two_by_three(), Tensor::list({0, 1, -1})}};
  EXPECT_EQ(reshape.run().shape(), (Shape{2, 1, 3}));
  EXPECT_THAT(error_in(reshape.with("allowzero", 1)), HasSubstr("does not fit"));
}

TEST(Layout, AxesAreAnAttributeBeforeOpset13) {
  EXPECT_EQ((Single{"Unsqueeze", {two_by_three()}, {{"axes", Ints{-1, 0}}}, 11}).run().shape(),
            (Shape{1, 2, 3, 1}));
  EXPECT_THAT(error_in({"Unsqueeze", {two_by_three(), Tensor::list({0})}, {}, 11}),
              HasSubstr("axes is an input from opset 13"));
}

TEST(Layout, SplitLeavesTheLastPartShortFromOpset18) {
  Single parts{"Split", {two_by_three()}, {{"axis", 1}}, 18, 2};
  EXPECT_EQ(parts.run(1), floats({2, 1}, {2, 5}));
  parts.opset = 13;
  EXPECT_THAT(error_in(parts), HasSubstr("must add up"));
}

TEST(Layout, ConcatTileAndExpandRepeatElementsInOrder) {
  const Tensor column = floats({2, 1}, {7, 8});
  EXPECT_EQ((Single{"Concat", {column, two_by_three()}, {{"axis", -1}}}).run(),
            floats({2, 4}, {7, 0, 1, 2, 8, 3, 4, 5}));
  EXPECT_EQ((Single{"Tile", {column, Tensor::list({2, 1})}}).run(), floats({4, 1}, {7, 8, 7, 8}));
  EXPECT_EQ((Single{"Expand", {column, Tensor::list({2})}}).run(), floats({2, 2}, {7, 7, 8, 8}));
}

TEST(Layout, ReverseSequenceLeavesThePadding) {
  const Single reverse{"ReverseSequence",
                       {two_by_three(), Tensor::list({2, 3})},
                       {{"batch_axis", 0}, {"time_axis", 1}}};
  EXPECT_THAT(reverse.run().reals(), ElementsAre(1, 0, 2, 5, 4, 3));
}

TEST(Layout, GatherCountsFromTheEndAndRefusesAnIndexOutside) {
  const Single gather{"Gather", {two_by_three(), Tensor::list({-1, 0})}, {{"axis", 1}}};
  EXPECT_EQ(gather.run(), floats({2, 2}, {2, 0, 5, 3}));
  EXPECT_THAT(error_in(gather.with_input(1, Tensor::list({3}))), HasSubstr("[-3, 2]"));
}

TEST(Layout, TflitePacksAndSplits) {
  EXPECT_EQ((Single{"tfl.PACK", {floats({1, 2}), floats({3, 4})}, {{"axis", 1}}}).run(),
            floats({2, 2}, {1, 3, 2, 4}));
  const Single parts{
      "tfl.SPLIT_V", {two_by_three(), Tensor::list({-1, 1}), Tensor::list({1})}, {}, 22, 2};
  EXPECT_EQ(parts.run(), floats({2, 2}, {0, 1, 3, 4}));
}

}  // namespace
}  // namespace opdiff::testing

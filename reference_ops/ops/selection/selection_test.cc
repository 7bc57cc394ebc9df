#include "reference_ops/schema/examples.h"
#include "reference_ops/test_support.h"

namespace opdiff::testing {
namespace {

using enum ElementType;

// The second box covers half of the first, and the third lies apart.
Single three_boxes(const Reals& scores, double iou_threshold) {
  return {"NonMaxSuppression",
          {floats({1, 3, 4}, {0, 0, 2, 2, 0, 0, 1, 2, 5, 5, 6, 6}), floats({1, 1, 3}, scores),
           int64s({9}), floats({iou_threshold})}};
}

TEST(NonMaxSuppression, IsExactAwayFromItsThreshold) {
  const Bound bound = three_boxes({3, 2, 1}, 0.4).bound();
  EXPECT_TRUE(bound.exact());
  EXPECT_THAT(bound.nominal().ints(), ElementsAre(0, 0, 0, 0, 0, 2));
}

TEST(NonMaxSuppression, LeavesPicksOpenFromATieOn) {
  const Bound bound = three_boxes({3, 2, 1}, 0.5).bound();
  EXPECT_THAT(bound.nominal().ints(), ElementsAre(0, 0, 0, 0, 0, 1, 0, 0, 2));
  EXPECT_TRUE(bound.range(2).bounded() && !bound.range(5).bounded());
  EXPECT_FALSE(three_boxes({3, 3, 1}, 0.4).bound().range(2).bounded());
}

TEST(NonZero, IsUndefinedIfAValueMayBeFlushed) {
  EXPECT_TRUE((Single{"NonZero", {floats({0, 1, kInfinity})}}).bound().exact());
  EXPECT_TRUE((Single{"NonZero", {floats({1e-40, 1})}}).bound().has_undefined_element());
}

TEST(Unique, JoinsTheZerosAndCanKeepTheOrderOfAppearance) {
  const Single unique{"Unique", {floats({3, 0, -0.0, 3, -1})}, {{"sorted", 0}}, 22, 4};
  EXPECT_EQ(unique.run(), floats({3, 0, -1}));
  EXPECT_EQ(unique.run(2), int64s({0, 1, 1, 0, 2}));
  EXPECT_EQ(unique.with("sorted", 1).run(3), int64s({1, 2, 2}));
}

}  // namespace
}  // namespace opdiff::testing

#include "reference_ops/schema/examples.h"
#include "reference_ops/test_support.h"

namespace opdiff::testing {
namespace {

using enum ElementType;

TEST(Pad, ContinuesAnAxisInEachModeAfterCropping) {
  const Single pad{"Pad", {floats({1, 2, 3, 4}), int64s({-1, 5})}};
  EXPECT_EQ(pad.run(), floats({2, 3, 4, 0, 0, 0, 0, 0}));
  EXPECT_EQ(pad.with("mode", "edge").run(), floats({2, 3, 4, 4, 4, 4, 4, 4}));
  EXPECT_EQ(pad.with("mode", "reflect").run(), floats({2, 3, 4, 3, 2, 3, 4, 3}));
  EXPECT_EQ(pad.with("mode", "wrap").run(), floats({2, 3, 4, 2, 3, 4, 2, 3}));
  EXPECT_EQ(pad.with("mode", "wrap").run(0, Readings{}.with(*operator_named("Pad").readings[0])),
            floats({2, 3, 4, 1, 2, 3, 4, 1}));
}

TEST(Pad, TakesAttributesInOldOpsets) {
  EXPECT_EQ((Single{"Pad", {floats({1})}, {{"paddings", Ints{1, 0}}, {"value", 7.0F}}, 1}).run(),
            floats({7, 1}));
}

TEST(Pad, RefusesPadsThatItCannotApply) {
  const Single pad{"Pad", {floats({1, 2}), int64s({-2, 1})}};
  EXPECT_EQ(pad.run(), floats({0}));
  EXPECT_THAT(error_in(pad.with("mode", "edge")), HasSubstr("keeps no element"));
  EXPECT_THAT(error_in(pad.with_input(1, int64s({-2, -1}))), HasSubstr("remove more"));
  EXPECT_THAT(error_in(pad.with_input(1, int64s({INT64_MAX, 1}))), HasSubstr("limit"));
}

TEST(Pad, KeepsItsOwnValueApartFromTheRangesOfItsData) {
  const Single pad{"Pad", {floats({100, 200})}, {{"pads", Ints{1, 0}}, {"value", 1.0F}}, 2};
  const Bound bound = pad.bound({.storage = kFloat16});
  EXPECT_TRUE(encloses(bound.range(0), 1) && !bound.range(0).contains(1.01));
  EXPECT_TRUE(encloses(bound.range(2), 200.1) && !bound.range(2).contains(201));
}

}  // namespace
}  // namespace opdiff::testing

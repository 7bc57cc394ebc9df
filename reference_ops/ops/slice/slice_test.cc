#include "reference_ops/ops/slice/slice.h"

#include "reference_ops/test_support.h"

namespace opdiff::testing {
namespace {

Single cut(int64_t start, int64_t end, int64_t step) {
  return {"Slice",
          {Tensor::list({0, 1, 2, 3, 4}), Tensor::list({start}), Tensor::list({end}), std::nullopt,
           Tensor::list({step})}};
}

TEST(Slice, CountsFromTheEndAndClamps) {
  EXPECT_THAT(cut(-4, 100, 2).run().ints(), ElementsAre(1, 3));
  EXPECT_THAT(cut(3, 1, 1).run().ints(), ElementsAre());
  EXPECT_THAT(cut(-1, -6, -2).run().ints(), ElementsAre(4, 2, 0));
}

TEST(Slice, SixtyFourBitExtremes) {
  EXPECT_THAT(cut(INT64_MAX, INT64_MIN, -1).run().ints(), ElementsAre(4, 3, 2, 1, 0));
  EXPECT_THAT(cut(INT64_MIN, INT64_MAX, INT64_MAX).run().ints(), ElementsAre(0));
  EXPECT_THAT(cut(3, INT64_MIN, INT64_MIN).run().ints(), ElementsAre(3));
  EXPECT_THAT(cut(4, INT64_MAX, -1).run().ints(), ElementsAre());
}

TEST(Slice, ANegativeStepFromBeforeTheFirstElementTakesIt) {
  EXPECT_THAT(cut(-10, -10, -1).run().ints(), ElementsAre(0));
  EXPECT_THAT(cut(-10, -10, -1).run(0, Readings().with(kSliceStartBeforeFirst)).ints(),
              ElementsAre());
}

TEST(Slice, TakesAttributesBeforeOpset10) {
  const Single old{"Slice",
                   {floats({2, 3}, {0, 1, 2, 3, 4, 5})},
                   {{"starts", Ints{1}}, {"ends", Ints{3}}, {"axes", Ints{1}}},
                   9};
  EXPECT_EQ(old.run(), floats({2, 2}, {1, 2, 4, 5}));
}

TEST(Slice, Errors) {
  EXPECT_THAT(error_in(cut(0, 1, 0)), HasSubstr("step"));
  EXPECT_THAT(error_in(cut(0, 1, 1).with_input(3, Tensor::list({4}))), HasSubstr("4"));
}

}  // namespace
}  // namespace opdiff::testing

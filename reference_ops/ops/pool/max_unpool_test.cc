#include "reference_ops/numerics/formula/test_support.h"

namespace opdiff::testing {
namespace {

TEST(MaxUnpool, PlacesElementsAndAllowsEitherOfTwoWithOneIndex) {
  const Single single{"MaxUnpool",
                      {floats({1, 1, 3}, {5, 6, 7}), int64s({0, 2, 2}).reshaped({1, 1, 3})},
                      {{"kernel_shape", Ints{2}}}};
  EXPECT_EQ(single.run().reals(), (Reals{5, 0, 7, 0}));
  EXPECT_TRUE(encloses(single.bound().range(2), 6) && single.bound().range(1).is_zero());
  EXPECT_THAT(error_in(single.with_input(1, int64s({0, 1, 4}).reshaped({1, 1, 3}))),
              HasSubstr("I holds 4"));
}

}  // namespace
}  // namespace opdiff::testing

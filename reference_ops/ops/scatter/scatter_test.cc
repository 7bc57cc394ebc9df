#include "reference_ops/schema/examples.h"
#include "reference_ops/test_support.h"

namespace opdiff::testing {
namespace {

using enum ElementType;

Single scatter_into_two(const Tensor& data, const Tensor& updates, const char* reduction) {
  return {"ScatterElements",
          {data, int64s(Ints(updates.size(), 0)), updates},
          {{"reduction", reduction}}};
}

TEST(Scatter, RoundsASumOnce) {
  EXPECT_EQ(scatter_into_two(floats({1, 5}), floats({1e30, 1, -1e30}), "add").run(),
            floats({2, 5}));
}

TEST(Scatter, LeavesAnElementUndefinedIfDifferentUpdatesReplaceIt) {
  const Bound bound = scatter_into_two(floats({1, 5}), floats({2, 3}), "none").bound();
  EXPECT_TRUE(!bound.range(0).bounded() && encloses(bound.range(1), 5));
  EXPECT_TRUE(scatter_into_two(floats({1, 5}), floats({2, 2}), "none").bound().exact());
}

TEST(Scatter, LeavesAnIntegerThatOverflowsUndefined) {
  const Single sum = scatter_into_two(integers(kInt8, {100, 1}), integers(kInt8, {20, 20}), "add");
  EXPECT_EQ(sum.run(), integers(kInt8, {-116, 1}));
  EXPECT_FALSE(sum.bound().range(0).bounded());
}

TEST(Scatter, BoundsFloatArithmeticInAnyOrder) {
  ExampleData data(7);
  for (int trial = 0; trial < 200; ++trial) {
    const bool adds = trial % 2 == 0;
    const Tensor first = data({2});
    const Tensor updates = data({1 + trial % 9});
    const Single scatter = scatter_into_two(first, updates, adds ? "add" : "mul");
    EXPECT_EQ(scatter.run(), evaluate(scatter.graph(), {}, {.definition_only = true})[0]);
    const Interval range = scatter.bound().range(0);
    for (const bool backwards : {false, true}) {
      float result = first.values<float>()[0];
      for (int64_t k = 0; k < updates.size(); ++k) {
        const float update = updates.values<float>()[backwards ? updates.size() - 1 - k : k];
        result = adds ? result + update : result * update;
      }
      EXPECT_TRUE(encloses(range, result) && !range.contains(result + 1e-4));
    }
  }
}

TEST(Scatter, RefusesAnIndexOutside) {
  EXPECT_THAT(error_in({"ScatterND", {floats({1, 2}), int64s({2}), floats({}, {0})}}),
              HasSubstr("[-2, 1]"));
  EXPECT_THAT(error_in({"TensorScatter",
                        {floats({1, 2}, {1, 2}), floats({1, 1}, {1}), int64s({2})},
                        {{"axis", 1}},
                        24}),
              HasSubstr("[0, 1]"));
}

TEST(OneHot, CountsFromTheEndFromOpset11) {
  Single one_hot{"OneHot", {int64s({-1, 5}), int64s({2}), floats({0, 1})}};
  EXPECT_EQ(one_hot.run(), floats({2, 2}, {0, 1, 0, 0}));
  one_hot.opset = 9;
  EXPECT_EQ(one_hot.run(), floats({2, 2}, {0, 0, 0, 0}));
}

}  // namespace
}  // namespace opdiff::testing

#include "reference_ops/schema/examples.h"
#include "reference_ops/test_support.h"

namespace opdiff::testing {
namespace {

using enum ElementType;

Single float_range(double start, double limit, double delta) {
  return {"Range", {floats({}, {start}), floats({}, {limit}), floats({}, {delta})}};
}

TEST(Range, CountsItsElementsExactly) {
  EXPECT_EQ(float_range(0, 0.3, 0.1).run().size(), 4);
  EXPECT_EQ(
      float_range(0, 0.3, 0.1).run(0, Readings{}.with(*operator_named("Range").readings[1])).size(),
      3);
  EXPECT_EQ(
      (Single{"Range", {int64s({INT64_MIN}), int64s({INT64_MAX}), int64s({INT64_MAX})}}).run(),
      int64s({INT64_MIN, -1, INT64_MAX - 1}));
  EXPECT_THAT(error_in(float_range(0, 1, 0)), HasSubstr("delta must not be 0"));
  EXPECT_THAT(error_in(float_range(0, 1e30, 1)), HasSubstr("limit"));
}

TEST(Range, AllowsAddingAndMultiplying) {
  EXPECT_TRUE(float_range(-3, 500, 2).bound().exact());
  ExampleData data(3);
  for (int trial = 0; trial < 20; ++trial) {
    const float start = data({}).values<float>()[0];
    const float delta = data({}).values<float>()[0] / 64;
    const Bound bound = float_range(start, start + 100 * delta, delta).bound();
    float sum = start;
    for (int64_t i = 0; i < bound.nominal().size(); ++i, sum += delta) {
      EXPECT_TRUE(encloses(bound.range(i), sum) && !bound.range(i).contains(sum + 1e-4));
      EXPECT_TRUE(encloses(bound.range(i), start + static_cast<float>(i) * delta));
    }
  }
}

}  // namespace
}  // namespace opdiff::testing

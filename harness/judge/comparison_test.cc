#include "harness/judge/comparison.h"

#include "harness/judge/test_support.h"

namespace opdiff::testing {
namespace {

Bound ones_within(const Reals& radii) {
  Intervals ranges;
  for (const double radius : radii) ranges.push_back({1 - radius, 1 + radius});
  return {floats(Reals(radii.size(), 1)), ranges};
}

TEST(Comparison, AnExactBoundComparesBits) {
  const Bound bound(floats({0, 1, NAN}));
  EXPECT_THAT(wrong_positions(bound, floats({0, 1, NAN})), ElementsAre());
  EXPECT_THAT(wrong_positions(bound, floats({-0.0, 1 + 0x1p-23, NAN})), ElementsAre(0, 1));
}

TEST(Comparison, ARangeHoldsItsEndsAndNothingBeyond) {
  EXPECT_THAT(wrong_positions(ones_within(Reals(5, 0.25)), floats({0.75, 1.25, 0.74, 1.26, NAN})),
              ElementsAre(2, 3, 4));
}

TEST(Comparison, AMaskedElementMustBeItsInfinity) {
  const Bound mask(floats({-HUGE_VAL, -HUGE_VAL, -HUGE_VAL}), Intervals(3, {-HUGE_VAL, -HUGE_VAL}));
  EXPECT_THAT(wrong_positions(mask, floats({-HUGE_VAL, 0, HUGE_VAL})), ElementsAre(1, 2));
  EXPECT_TRUE(is_conclusive({{mask}}, {}));
}

TEST(Comparison, OutputsMustHaveTheRightCountTypeAndShape) {
  const Bounds bounds{ones_within({HUGE_VAL, HUGE_VAL})};
  EXPECT_TRUE(admits(bounds, {floats({7, NAN})}));
  EXPECT_FALSE(admits(bounds, {floats({1, 2}, {1, 1})}));
  EXPECT_FALSE(admits(bounds, {Tensor::from_reals(ElementType::kFloat64, {2}, {1, 1})}));
  EXPECT_FALSE(admits(bounds, {floats({1, 1}), floats({1, 1})}));
}

TEST(Comparison, AToleranceAddsItsAbsoluteAndRelativeParts) {
  const Bound bound = within_tolerance(floats({100, 100, 0, 0}), {0.01, 0.5});
  EXPECT_THAT(wrong_positions(bound, floats({101.4, 101.6, -0.4, -0.6})), ElementsAre(1, 3));
}

TEST(Comparison, TheBoundOfALayerIsAFewRoundingErrorsWide) {
  const Trial trial = Trial::of(parse_line("gru t=3 hidden=4 input=4"));
  const Bounds bounds = CallBounds({}).next(trial.graph(), trial.built.test.calls[0]);
  EXPECT_TRUE(admits(bounds, trial.built.expected[0]));
  for (const Interval& range : bounds.at(0).ranges()) EXPECT_LT(range.radius(), 5e-5);
}

TEST(Conclusiveness, AtLeastHalfOfTheBoundsMustBeWithinOnePercentOfTheRms) {
  EXPECT_TRUE(is_conclusive({{ones_within({0.009, 0.009, 0.011, 0.011})}}, {}));
  EXPECT_FALSE(is_conclusive({{ones_within({0.009, 0.011, 0.011, 0.011})}}, {}));
  EXPECT_FALSE(is_conclusive({{ones_within({0, HUGE_VAL, HUGE_VAL})}}, {}));
}

TEST(Conclusiveness, ATightOutputOrCallDoesNotMakeUpForAWideOne) {
  const Bound large(floats(Reals(100, 1)));
  EXPECT_FALSE(is_conclusive({{large, ones_within({0.5})}}, {}));
  EXPECT_FALSE(is_conclusive({{large}, {ones_within({0.5})}}, {}));
}

TEST(Conclusiveness, ACoarsePrecisionAllowsAWiderBoundButNotAnyWidth) {
  const AccuracyPolicy half{{ElementType::kFloat16}};
  EXPECT_TRUE(is_conclusive({{ones_within({0.2})}}, half));
  EXPECT_FALSE(is_conclusive({{ones_within({0.3})}}, half));
}

}  // namespace
}  // namespace opdiff::testing

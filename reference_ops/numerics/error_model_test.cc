#include <numeric>
#include <random>

#include "reference_ops/numerics/product.h"
#include "reference_ops/test_support.h"

namespace opdiff::testing {
namespace {

TEST(ErrorModel, Float16SumsInFloat32UnlessToldOtherwise) {
  const ErrorModel model = ErrorModel::of(ElementType::kFloat16, {});
  EXPECT_EQ(model.storage, 0x1p-11);
  EXPECT_EQ(model.accumulator, 0x1p-24);
  EXPECT_EQ(model.operand, 0);
  EXPECT_EQ(
      ErrorModel::of(ElementType::kFloat16, {.accumulator = ElementType::kFloat16}).accumulator,
      0x1p-11);
}

TEST(ErrorModel, AFinerPrecisionDoesNotTightenATypesOwn) {
  EXPECT_EQ(ErrorModel::of(ElementType::kFloat32, {.storage = ElementType::kFloat64}).storage,
            0x1p-24);
}

TEST(ErrorModel, NarrowStorageRoundsFlushesAndOverflowsOperands) {
  const ErrorModel model =
      ErrorModel::of(ElementType::kFloat32, {.storage = ElementType::kFloat16});
  const Interval third = model.load(Interval::point(1.0 / 3));
  EXPECT_TRUE(encloses(third, info(ElementType::kFloat16).round(1.0 / 3)));
  EXPECT_FALSE(third.contains(info(ElementType::kBfloat16).round(1.0 / 3)));
  EXPECT_TRUE(encloses(model.load(Interval::point(1e-6)), 0));
  EXPECT_FALSE(model.load(Interval::point(70000)).bounded());
}

TEST(ErrorModel, AStoredResultMayBeHalfAUnitOff) {
  const Interval stored = ErrorModel::of(ElementType::kFloat32, {}).store(Interval::point(1));
  EXPECT_TRUE(encloses(stored, 1 + 0x1p-24));
  EXPECT_FALSE(stored.contains(1 + 0x1p-23));
}

TEST(ProductEnclosure, HoldsAFloat32SumInAnyOrderButNotOneWithoutATerm) {
  constexpr int64_t kDepth = 200;
  std::mt19937 random(1);
  const auto draw = [&] { return static_cast<float>(0.5 + std::ldexp(random(), -32)); };
  Intervals x;
  Intervals weights;
  Floats terms;
  for (int64_t k = 0; k < kDepth; ++k) {
    const float a = draw();
    const float b = k % 2 == 0 ? draw() : -draw();
    x.push_back(Interval::point(a));
    weights.push_back(Interval::point(b));
    terms.push_back(a * b);
  }
  const Interval sum =
      ProductEnclosure(weights, 1, kDepth, kDepth, ErrorModel::of(ElementType::kFloat32, {}))(x, 1)
          .at(0);
  EXPECT_TRUE(encloses(sum, std::accumulate(terms.begin(), terms.end(), 0.0F)));
  std::ranges::sort(terms);  // this order makes the partial sums largest
  EXPECT_TRUE(encloses(sum, std::accumulate(terms.begin(), terms.end(), 0.0F)));
  EXPECT_FALSE(sum.contains(std::accumulate(terms.begin() + 1, terms.end(), 0.0F)));
}

TEST(ProductEnclosure, CarriesTheWidthsOfBothFactors) {
  const Intervals weights{{1, 2}, {3, 3}};
  const Intervals x{{4, 6}, {-1, -1}};
  const Interval sum = ProductEnclosure(weights, 1, 2, 2, {})(x, 1).at(0);
  EXPECT_TRUE(encloses(sum, 1 * 4 - 3) && encloses(sum, 2 * 6 - 3));
  EXPECT_FALSE(sum.contains(9.01));
}

}  // namespace
}  // namespace opdiff::testing

#include "reference_ops/numerics/formula/test_support.h"

namespace opdiff::testing {
namespace {

// Interpolates a row in float32, with zeros outside it.
float linear_sample(const Tensor& row, float x) {
  const auto pixel = [&](int64_t i) {
    return i < 0 || i >= row.size() ? 0 : row.values<float>()[i];
  };
  const float below = std::floor(x);
  const auto i = static_cast<int64_t>(below);
  return pixel(i) * (below + 1 - x) + pixel(i + 1) * (x - below);
}

TEST(GridSample, AllowsCoordinatesInFloat) {
  ExampleData data(8);
  const Tensor row = data({1, 1, 77});
  const Tensor grid = data({1, 200, 1});
  Floats y;
  for (const float x : grid.values<float>())
    y.push_back(linear_sample(row, ((x + 1) * 77 - 1) / 2));
  expect_tight_bound({"GridSample", {row, grid}}, y, 3e-4);
}

TEST(GridSample, RoundsATieToEvenButAllowsEitherPixel) {
  const Single single{
      "GridSample",
      {int64s({10, 20, 30, 40}).reshaped({1, 1, 4}), floats({1, 4, 1}, {-0.5, 0, 1e30, -1e-30})},
      {{"mode", "nearest"}}};
  EXPECT_EQ(single.run().ints(), (Ints{10, 30, 0, 20}));
  EXPECT_TRUE(encloses(single.bound().range(0), 20) && !single.bound().range(0).contains(30));
  EXPECT_EQ(single.with("mode", "linear").run().ints(), (Ints{15, 25, 0, 24}));
}

TEST(AffineGrid, AllowsPositionsInFloat) {
  Floats y;
  for (int i = 0; i < 30; ++i) {
    const float x = (2 * static_cast<float>(i) + 1) / 30 - 1;
    y.insert(y.end(), {0.7F * x + 0.1F, -0.2F * x + 0.4F});
  }
  expect_tight_bound(
      {"AffineGrid", {floats({1, 2, 3}, {0.7, 0.3, 0.1, -0.2, 0.9, 0.4}), int64s({1, 1, 1, 30})}},
      y, 1e-5);
}

TEST(RoiAlign, AllowsCoordinatesInFloat) {
  const Tensor row = ExampleData(9)({1, 1, 1, 40});
  const float start = 7.3F * 0.3F - 0.5F;
  const float bin = (111.1F * 0.3F - 0.5F - start) / 11;
  Floats y(11);
  for (int i = 0; i < 33; ++i)
    y[i / 3] += linear_sample(row, start + (static_cast<float>(i) + 0.5F) * bin / 3) / 3;
  const Single single{"RoiAlign",
                      {row, floats({1, 4}, {7.3, 0, 111.1, 2}), int64s({0})},
                      {{"output_width", 11}, {"spatial_scale", 0.3F}}};
  expect_tight_bound(single, y, 1e-4);
  EXPECT_THAT(error_in(single.with_input(2, int64s({1}))), HasSubstr("lies in image 1"));
}

TEST(MaxRoiPool, TakesTheLargestOfBinsThatOverlapAndZeroOfEmptyOnes) {
  const Single single{
      "MaxRoiPool",
      {floats({1, 1, 1, 5}, {-1, -5, -2, -4, -3}), floats({2, 5}, {0, 0, 0, 4, 0, 0, 3, 0, 8, 0})},
      {{"pooled_shape", Ints{1, 2}}}};
  expect_tight_bound(single, {-1, -2, -3, 0}, 1e-6);
}

}  // namespace
}  // namespace opdiff::testing

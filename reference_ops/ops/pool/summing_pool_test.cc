#include "reference_ops/numerics/formula/test_support.h"

namespace opdiff::testing {
namespace {

// The windows start at -1, 1 and 3. The last has one element, one of padding, and one beyond that.
TEST(AveragePool, CountsThePaddingButNotWhatCeilModeAddsBeyondIt) {
  const Single single{
      "AveragePool",
      {floats({1, 1, 4}, {3, 6, 9, 12})},
      {{"kernel_shape", Ints{3}}, {"strides", Ints{2}}, {"pads", Ints{1, 1}}, {"ceil_mode", 1}}};
  EXPECT_EQ(single.run().reals(), (Reals{4.5, 9, 12}));
  EXPECT_EQ(single.with("count_include_pad", 1).run().reals(), (Reals{3, 9, 6}));
}

TEST(AveragePool, OfOnlyPaddingIsZeroOrUndefined) {
  const Single single{
      "AveragePool", {floats({1, 1, 1}, {3})}, {{"kernel_shape", Ints{1}}, {"pads", Ints{2, 0}}}};
  EXPECT_EQ(single.with("count_include_pad", 1).run().reals(), (Reals{0, 0, 3}));
  EXPECT_FALSE(single.bound().range(0).bounded());
}

TEST(SummingPools, AllowFloatSums) {
  const Tensor x = ExampleData(5)({1, 20, 49});
  Floats means(20);
  Floats norms(20);
  for (int64_t i = 0; i < x.size(); ++i) {
    means[i / 49] += x.values<float>()[i] * (1.0F / 49);
    norms[i / 49] += std::pow(std::abs(x.values<float>()[i]), 3.0F);
  }
  for (float& norm : norms) norm = std::pow(norm, 1.0F / 3);
  expect_tight_bound({"GlobalAveragePool", {x}}, means, 1e-4);
  expect_tight_bound({"AveragePool", {x}, {{"kernel_shape", Ints{49}}}}, means, 1e-4);
  expect_tight_bound({"GlobalLpPool", {x}, {{"p", 3}}}, norms, 2e-5);
  expect_tight_bound({"LpPool", {x}, {{"kernel_shape", Ints{49}}, {"p", 3}}}, norms, 2e-5);
}

}  // namespace
}  // namespace opdiff::testing

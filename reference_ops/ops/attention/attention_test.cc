#include "reference_ops/numerics/formula/test_support.h"

namespace opdiff::testing {
namespace {

TEST(Attention, AllowsAKernelThatRescalesAsItGoes) {
  ExampleData data(6);
  const Tensor q = data({1, 1, 12, 8});
  const Tensor k = data({1, 1, 12, 8});
  const Tensor v = data({1, 1, 12, 1});
  Floats y;
  for (int64_t i = 0; i < 12; ++i) {
    float top = -FLT_MAX;
    float sum = 0;
    float weighted = 0;
    for (int64_t j = 0; j <= i; ++j) {
      float score = 0;
      for (int64_t d = 0; d < 8; ++d)
        score += q.values<float>()[i * 8 + d] / std::sqrt(8.0F) * k.values<float>()[j * 8 + d];
      const float rescale = std::exp(top - std::max(top, score));
      top = std::max(top, score);
      sum = sum * rescale + std::exp(score - top);
      weighted = weighted * rescale + std::exp(score - top) * v.values<float>()[j];
    }
    y.push_back(weighted / sum);
  }
  const Single single{"Attention", {q, k, v}, {}, 23};
  expect_tight_bound(single.with("is_causal", 1), y, 1e-4);
  for (const double masked : {-HUGE_VAL, double{-FLT_MAX}}) {
    Reals mask;
    for (int i = 0; i < 144; ++i) mask.push_back(i % 12 > i / 12 ? masked : 0);
    expect_tight_bound(single.with_input(3, floats({12, 12}, mask)), y, 1e-4);
  }
  EXPECT_THAT(error_in(single.with_input(1, data({1, 1, 12, 7}))), HasSubstr("do not fit"));
}

TEST(RotaryEmbedding, TurnsEachPairByItsPosition) {
  const Single single{"RotaryEmbedding",
                      {floats({1, 1, 1, 2}, {0.3, 0.7}), floats({2, 1}, {1, 0.6}),
                       floats({2, 1}, {0, 0.8}), int64s({1}).reshaped({1, 1})},
                      {},
                      23};
  expect_tight_bound(single, {0.6F * 0.3F - 0.8F * 0.7F, 0.8F * 0.3F + 0.6F * 0.7F}, 1e-6);
  EXPECT_THAT(error_in(single.with_input(3, int64s({2}).reshaped({1, 1}))), HasSubstr("holds 2"));
}

}  // namespace
}  // namespace opdiff::testing

#include "reference_ops/numerics/simd/dispatch.h"

#include <random>

#include "reference_ops/test_support.h"

namespace opdiff::testing {
namespace {

// With `fraction_bits` below 24, sums of them often tie.
Tensor noise(const Shape& shape, double scale, int fraction_bits = 24) {
  static std::mt19937 random(1);
  std::vector<double> values(element_count(shape));
  for (double& value : values)
    value = std::ldexp(std::round(std::ldexp(static_cast<int32_t>(random()), fraction_bits - 31)),
                       -fraction_bits) *
            scale;
  return floats(shape, values);
}

void expect_the_definitions_bits(const Single& single) {
  const Tensors exact = evaluate(single.graph(), {}, {{}, true});
  for (const int lanes : supported_lanes()) {
    chosen_lanes() = lanes;
    EXPECT_TRUE(evaluate(single.graph(), {}) == exact)
        << single.op_type << " with " << lanes << " lanes";
  }
}

// The sizes leave a rest in every tile, panel, run and vector.
TEST(VectorPaths, RecurrentLayersEqualTheDefinitionAtEveryWidth) {
  for (const auto& [op, gates] : {std::pair{"RNN", int64_t{1}}, {"GRU", 3}, {"LSTM", 4}}) {
    for (const double scale : {1e-6, 0.3, 40.0}) {
      const Single layer{op,
                         {noise({2, 11, 35}, 1), noise({1, gates * 19, 35}, scale),
                          noise({1, gates * 19, 19}, scale), noise({1, gates * 38}, scale),
                          std::nullopt, noise({1, 11, 19}, 1)},
                         {},
                         22,
                         2};
      expect_the_definitions_bits(layer);
      if (gates == 3) expect_the_definitions_bits(layer.with("linear_before_reset", int64_t{1}));
    }
  }
}

// Double precision loses the middle term, and long double keeps too little of it.
TEST(VectorPaths, ASumThatCancelsGoesOnToTheWiderStages) {
  for (const double large : {0x1p20, 0x1p40, 0x1p100}) {
    const Tensor x = floats({1, 1, 3}, {large, 0.1, -large});
    expect_the_definitions_bits({"GRU",
                                 {x, floats({1, 3, 3}, Reals(9, 0.7)), noise({1, 3, 1}, 1),
                                  std::nullopt, std::nullopt, noise({1, 1, 1}, 1)}});
    expect_the_definitions_bits(
        {"LSTM", {x, floats({1, 4, 3}, Reals(12, 0.7)), noise({1, 4, 1}, 1)}});
  }
}

TEST(VectorPaths, ResizeEqualsTheDefinitionAtEveryWidth) {
  for (const std::string mode : {"linear", "cubic"}) {
    for (const Ints& sizes : {Ints{2, 12, 22, 2}, Ints{2, 9, 33, 2}, Ints{2, 6, 5, 7}}) {
      for (const int fraction_bits : {3, 20, 24})
        expect_the_definitions_bits({"Resize",
                                     {noise({2, 6, 11, 2}, 1, fraction_bits), std::nullopt,
                                      std::nullopt, Tensor::list(sizes)},
                                     {{"mode", mode}}});
    }
  }
}

}  // namespace
}  // namespace opdiff::testing

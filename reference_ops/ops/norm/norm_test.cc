#include "reference_ops/numerics/formula/test_support.h"

namespace opdiff::testing {
namespace {

// Normalises rows of `length` elements with one pass over each, and one scale and shift.
Floats in_one_pass(const Tensor& x, int64_t length, float epsilon, bool centred = true) {
  Floats y;
  for (int64_t start = 0; start < x.size(); start += length) {
    const auto row = x.values<float>().subspan(start, length);
    float mean = 0;
    float square = 0;
    for (const float value : row) {
      mean += centred ? value : 0;
      square += value * value;
    }
    mean /= static_cast<float>(length);
    const float factor = 1 / std::sqrt(square / static_cast<float>(length) - mean * mean + epsilon);
    for (const float value : row) y.push_back(value * factor - mean * factor);
  }
  return y;
}

TEST(Normalisations, AllowTheVarianceOfOnePass) {
  const auto filled = [](int64_t count, double value) { return floats(Reals(count, value)); };
  for (const float offset : {0.0F, 3.0F}) {
    const Tensor x = stretched(ExampleData(2)({1, 4, 48}), 1, offset);
    const Floats rows = in_one_pass(x, 48, 1e-5F);
    const Tensor ones = filled(4, 1);
    const Tensor zeros = filled(4, 0);
    expect_tight_bound({"LayerNormalization", {x, filled(48, 1)}}, rows);
    expect_tight_bound({"InstanceNormalization", {x, ones, zeros}}, rows);
    expect_tight_bound(
        {"BatchNormalization", {x, ones, zeros, zeros, ones}, {{"training_mode", 1}}}, rows);
    expect_tight_bound({"GroupNormalization", {x, ones, zeros}, {{"num_groups", 2}}},
                       in_one_pass(x, 96, 1e-5F));
    expect_tight_bound({"MeanVarianceNormalization", {x}, {{"axes", Ints{2}}}},
                       in_one_pass(x, 48, 0));
    expect_tight_bound({"RMSNormalization", {x, filled(48, 1)}, {}, 23},
                       in_one_pass(x, 48, 1e-5F, false), 2e-5);
    Floats units = in_one_pass(x, 48, 0, false);
    for (float& value : units) value /= std::sqrt(48.0F);
    expect_tight_bound({"LpNormalization", {x}}, units, 2e-5);
  }
}

TEST(LayerNormalization, GivesExactlyTheBiasForAConstantRow) {
  const Single single{"LayerNormalization",
                      {floats({0.1, 0.1, 0.1}), floats({2}), floats({0, 1, -3})}};
  EXPECT_TRUE(single.run() == floats({0, 1, -3}));
  EXPECT_THAT(error_in(single.with_input(1, floats({2, 1}, {1, 1}))), HasSubstr("must broadcast"));
}

TEST(BatchNormalization, MayBeFoldedIntoTheWeightsBeforeIt) {
  ExampleData data(3);
  const Tensor x = data({32, 64});
  const Tensor w = data({64, 1});
  Graph graph =
      Single{"BatchNormalization", {x, floats({1.7}), floats({900}), floats({-40}), floats({0.3})}}
          .graph();
  graph.constants.emplace("w", w);
  graph.nodes[0].inputs[0] = "product";
  graph.nodes.insert(graph.nodes.begin(), {"MatMul", {"in0", "w"}, {"product"}});
  const Bound bound = bound_graph(graph, {}, {})[0];
  const float factor = 1.7F / std::sqrt(0.3F + 1e-5F);
  for (int64_t row = 0; row < 32; ++row) {
    float sum = 900 + 40 * factor;
    for (int64_t k = 0; k < 64; ++k)
      sum += x.values<float>()[row * 64 + k] * (w.values<float>()[k] * factor);
    EXPECT_TRUE(encloses(bound.range(row), sum) && !bound.range(row).contains(sum + 0.02));
  }
}

TEST(Lrn, AllowsASumThatSlidesAlongTheChannels) {
  const Tensor x = stretched(ExampleData(4)({1, 40}), 5);
  const auto term = [&](int64_t c) {
    return c < 0 || c >= 40 ? 0 : 0.125F * x.values<float>()[c] * x.values<float>()[c];
  };
  float base = 1 + term(0) + term(1);
  Floats y;
  for (int64_t c = 0; c < 40; ++c) {
    base = base + term(c + 2) - term(c - 2);
    y.push_back(x.values<float>()[c] * std::exp(-0.75F * std::log(base)));
  }
  expect_tight_bound({"LRN", {x}, {{"size", 4}, {"alpha", 0.5F}}}, y, 1e-4);
}

}  // namespace
}  // namespace opdiff::testing

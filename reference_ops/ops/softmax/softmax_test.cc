#include "reference_ops/numerics/formula/test_support.h"

namespace opdiff::testing {
namespace {

TEST(Softmax, AllowsAnExpThatScalesItsArgumentInFloat) {
  const Tensor x = stretched(ExampleData(1)({1, 300}), 4);
  const auto scores = x.values<float>();
  const float top = std::ranges::max(scores);
  Floats weights;
  Floats logarithms;
  float sum = 0;
  for (const float score : scores)
    sum += weights.emplace_back(std::exp2((score - top) * 1.442695F));
  for (float& weight : weights) weight *= 1 / sum;
  for (const float score : scores) logarithms.push_back(score - (top + std::log(sum)));
  expect_tight_bound({"Softmax", {x}}, weights, 2e-4);
  expect_tight_bound({"LogSoftmax", {x}}, logarithms, 2e-5);
}

TEST(Softmax, StaysBoundedWhereScoresAreMasked) {
  const Single single{"Softmax", {floats({1, -HUGE_VAL, 1, -FLT_MAX, -1e4})}};
  EXPECT_TRUE(single.run() == floats({0.5, 0, 0.5, 0, 0}));
  expect_tight_bound(single, {0.5, 0, 0.5, 0, 1e-38F}, 1e-4);
  EXPECT_LT(single.bound({.storage = ElementType::kFloat16}).range(3).magnitude(), 1e-3);
  expect_tight_bound({"Softmax", {floats({-FLT_MAX, -FLT_MAX})}}, {0.5, 0.5}, 1e-4);
  EXPECT_FALSE(single.with_input(0, floats({-HUGE_VAL, -HUGE_VAL})).bound().range(0).bounded());
}

TEST(Softmax, StaysBoundedWhereAMaskWasAdded) {
  Graph graph = Single{"Add", {floats({1, 2, 1, 3}), floats({0, -FLT_MAX, 0, -HUGE_VAL})}}.graph();
  graph.nodes[0].outputs = {"scores"};
  graph.nodes.push_back({"Softmax", {"scores"}, {"out0"}});
  const Bound bound = bound_graph(graph, {}, {})[0];
  EXPECT_TRUE(encloses(bound.range(0), 0.5) && !bound.range(0).contains(0.50001));
  EXPECT_LT(bound.range(1).magnitude() + bound.range(3).magnitude(), 1e-36);
}

TEST(Softmax, FlattensTheLaterAxesBeforeOpset13) {
  const Tensor x(ElementType::kFloat32, {1, 2, 2});
  EXPECT_EQ((Single{"Softmax", {x}, {}, 11}.run().real_at(0)), 0.25);
  EXPECT_EQ((Single{"Softmax", {x}, {{"axis", 1}}, 13}.run().real_at(0)), 0.5);
}

TEST(LogSoftmax, KeepsTheTinyResultOfADominantScore) {
  EXPECT_EQ((Single{"LogSoftmax", {floats({0, -60})}}.run().real_at(0)),
            static_cast<float>(-std::exp(-60.0)));
}

TEST(Hardmax, TakesTheFirstOfEqualsButAllowsEitherOfNearTies) {
  const Single single{"Hardmax", {floats({1, 3, 3})}};
  expect_tight_bound(single, {0, 1, 0});
  const Bound coarse = single.bound({.storage = ElementType::kFloat16});
  EXPECT_TRUE(coarse.range(0).is_zero() && coarse.range(1).low == 0 && coarse.range(2).high == 1);
}

}  // namespace
}  // namespace opdiff::testing

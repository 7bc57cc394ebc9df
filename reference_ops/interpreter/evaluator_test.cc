#include "reference_ops/interpreter/graph_bounds.h"
#include "reference_ops/test_support.h"

namespace opdiff::testing {
namespace {

using enum ElementType;

TEST(Evaluator, NamesAnOperatorThatItLacks) {
  EXPECT_THAT(error_in({"Conv", {floats({1})}}), HasSubstr("Conv"));
}

TEST(Evaluator, RefusesAnAttributeThatTheOpsetLacks) {
  EXPECT_THAT(
      error_in(
          {"Resize", {floats({1}), std::nullopt, floats({2})}, {{"antialias", int64_t{1}}}, 13}),
      HasSubstr("antialias"));
}

TEST(Evaluator, ChecksInputsAndWiring) {
  Graph graph{13, {Port::like("x", floats({1, 2}))}, {{"y"}}, {}, {{"Relu", {"x"}, {"y"}}}};
  EXPECT_THAT(error_of([&] { return evaluate(graph, {}); }), HasSubstr("input 'x' is missing"));
  EXPECT_EQ(error_of([&] {
              return evaluate(graph, {{"x", floats({1})}});
            }),
            "input 'x' must be float32[2], but is float32[1]");
  graph.nodes[0].inputs = {"y"};
  EXPECT_THAT(error_of([&] { return evaluate(graph, {}); }),
              HasSubstr("it reads 'y', which no input"));
}

TEST(Evaluator, RefusesAHugeTensorBeforeMakingIt) {
  EXPECT_THAT(error_in({"ConstantOfShape", {Tensor::list({1 << 20, 1 << 20})}}),
              HasSubstr("limit"));
}

TEST(Evaluator, MatMulRoundsOnce) {
  EXPECT_EQ((Single{"MatMul", {floats({1, 3}, {0x1p80, 1, -0x1p80}), floats({3, 1}, {1, 5, 1})}})
                .run()
                .real_at(0),
            5);
}

TEST(GraphBounds, QuantizeAllowsTwoStepsOnlyAtATie) {
  const Graph graph{
      13,
      {},
      {{"q", kInt8}},
      {{"x", floats({.25, .5})},
       {"half", floats({.25, .25})},
       {"scale", floats({}, {1})},
       {"zero", Tensor(kInt8, {})}},
      {{"Add", {"x", "half"}, {"sum"}}, {"QuantizeLinear", {"sum", "scale", "zero"}, {"q"}}}};
  const Bound bound = bound_graph(graph, {}, {})[0];
  EXPECT_TRUE(bound.range(0).contains(0) && bound.range(0).contains(1));
  EXPECT_TRUE(bound.range(1).contains(1));
  EXPECT_FALSE(bound.range(1).contains(0) || bound.range(1).contains(2));
}

}  // namespace
}  // namespace opdiff::testing

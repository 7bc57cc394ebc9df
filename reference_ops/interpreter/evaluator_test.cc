#include "reference_ops/interpreter/graph_bounds.h"
#include "reference_ops/test_support.h"

namespace opdiff::testing {
namespace {

using enum ElementType;

TEST(Evaluator, NamesAnOperatorThatItLacks) {
  EXPECT_THAT(error_in({"NoSuchOp", {floats({1})}}), HasSubstr("no operator NoSuchOp"));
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
  EXPECT_TRUE(encloses(bound.range(0), 0) && encloses(bound.range(0), 1));
  EXPECT_TRUE(encloses(bound.range(1), 1));
  EXPECT_FALSE(bound.range(1).contains(0) || bound.range(1).contains(2));
}

}  // namespace
}  // namespace opdiff::testing

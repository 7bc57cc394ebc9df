#include "reference_ops/interpreter/inference.h"
#include "reference_ops/ops/control/example_bodies.h"
#include "reference_ops/schema/examples.h"
#include "reference_ops/test_support.h"

namespace opdiff::testing {
namespace {

using enum ElementType;

Tensor flag_tensor(bool value) { return Tensor::from_ints(kBool, {}, {value}); }

// y = cond ? x + x : Tanh(x), where `setup` gives cond.
Graph branching(std::vector<Node> setup, NamedTensors constants) {
  setup.push_back({"If",
                   {"cond"},
                   {"y"},
                   {{"then_branch", body_of({}, {{"Add", {"x", "x"}, {"t"}}}, {"t"})},
                    {"else_branch", body_of({}, {{"Tanh", {"x"}, {"t"}}}, {"t"})}}});
  return {22, {}, {{"y"}}, std::move(constants), std::move(setup)};
}

TEST(If, RunsOneBranchOnOuterValuesThatStayAliveForIt) {
  const std::vector<Node> setup{{"Relu", {"a"}, {"x"}}, {"Identity", {"x"}, {"unused"}}};
  EXPECT_EQ(evaluate(branching(setup, {{"a", floats({3})}, {"cond", flag_tensor(true)}}), {})[0],
            floats({6}));
  const Bound bound =
      bound_graph(branching(setup, {{"a", floats({3})}, {"cond", flag_tensor(false)}}), {}, {})[0];
  EXPECT_TRUE(encloses(bound.range(0), std::tanh(3)) && !bound.range(0).contains(1));
}

TEST(If, AllowsBothBranchesUnderAnUncertainCondition) {
  Graph graph = branching({}, {{"x", floats({3})}});
  graph.inputs = {{"cond", kBool}};
  NamedBounds given{{"cond", Bound(flag_tensor(true), {{0, 1}})}};
  const Interval range =
      bound_graph(graph, {{"cond", flag_tensor(true)}}, {}, {}, {}, &given)[0].range(0);
  EXPECT_TRUE(encloses(range, 6) && encloses(range, std::tanh(3)) && !range.contains(7));
  EXPECT_EQ(infer_graph(graph, {{"cond", Tensor::placeholder(kBool, {})}}).at("y").shape, Shape{1});
}

TEST(If, RefusesABranchThatReadsWhatNoScopeHas) {
  EXPECT_THAT(error_of([] {
                return evaluate(branching({}, {{"cond", flag_tensor(true)}}), {});
              }),
              HasSubstr("it reads 'x', which no"));
}

// It doubles x, and gives each x before that. It goes on while x casts to true.
Single doubling_loop(std::optional<Tensor> trips, std::optional<Tensor> condition, double x) {
  const Subgraph body = body_of({"i", "go", "x"},
                                {{"Add", {"x", "x"}, {"twice"}},
                                 {"Cast", {"x"}, {"more"}, {{"to", static_cast<int64_t>(kBool)}}}},
                                {"more", "twice", "x"});
  return {"Loop", {std::move(trips), std::move(condition), floats({x})}, {{"body", body}}, 22, 2};
}

TEST(Loop, EndsByItsCountOrByItsCondition) {
  EXPECT_EQ(doubling_loop(int64s({3}), flag_tensor(true), 1).run(1), floats({3, 1}, {1, 2, 4}));
  EXPECT_EQ(doubling_loop(int64s({3}), flag_tensor(true), 0).run(1), floats({1, 1}, {0}));
  EXPECT_EQ(doubling_loop(int64s({3}), std::nullopt, 0).run(1), floats({3, 1}, {0, 0, 0}));
  EXPECT_EQ(doubling_loop(std::nullopt, flag_tensor(false), 1).run(1), floats({0, 1}, {}));
  EXPECT_EQ(doubling_loop(int64s({0}), flag_tensor(true), 5).run(), floats({5}));
  EXPECT_THAT(error_in(doubling_loop(std::nullopt, std::nullopt, 1)), HasSubstr("never ends"));
}

TEST(Loop, InfersNoShapeThatDependsOnItsData) {
  const Graph graph = doubling_loop(int64s({3}), flag_tensor(true), 1).graph();
  EXPECT_THAT(error_of([&] { return infer_graph(graph, {}); }),
              HasSubstr("how often the loop runs"));
}

TEST(Loop, LetsACarriedValueGrow) {
  const Subgraph body = body_of(
      {"i", "go", "x"}, {{"Concat", {"x", "in1"}, {"longer"}, {{"axis", 0}}}}, {"go", "longer"});
  EXPECT_EQ((Single{"Loop", {int64s({2}), std::nullopt, floats({7})}, {{"body", body}}}).run(),
            floats({7, 7, 7}));
}

TEST(Scan, FollowsTheAxesAndDirectionsOfItsInputsAndOutputs) {
  const Single scan{
      "Scan",
      {floats({0, 0}), floats({2, 3}, {1, 2, 3, 10, 20, 30})},
      {{"body", running_sum()}, {"num_scan_inputs", 1}, {"scan_input_axes", Ints{-1}}},
      22,
      2};
  EXPECT_EQ(scan.run(1), floats({3, 2}, {1, 10, 3, 30, 6, 60}));
  EXPECT_EQ(scan.with("scan_input_directions", Ints{1})
                .with("scan_output_directions", Ints{1})
                .with("scan_output_axes", Ints{1})
                .run(1),
            floats({2, 3}, {6, 5, 3, 60, 50, 30}));
  EXPECT_EQ(scan.with_input(1, floats({2, 0}, {})).run(1), floats({0, 2}, {}));
}

TEST(Scan, LeavesStepsBeyondARowsLengthUndefinedInOpset8) {
  const Single scan{"Scan",
                    {int64s({2, 0}), floats({5, 6}), floats({2, 3}, {1, 2, 3, 4, 5, 6})},
                    {{"body", running_sum(8)}, {"num_scan_inputs", 1}, {"directions", Ints{1}}},
                    8,
                    2};
  EXPECT_EQ(scan.run(0), floats({8, 6}));
  EXPECT_EQ(scan.run(1), floats({2, 3}, {7, 8, 0, 0, 0, 0}));
  const Bound steps = bound_graph(scan.graph(), {}, {})[1];
  EXPECT_TRUE(encloses(steps.range(1), 8) && !steps.range(2).bounded());
}

TEST(Subgraphs, HaveTheirMissingOperatorsNamedWithAllOthers) {
  const Graph graph{
      22,
      {},
      {},
      {},
      {{"Zeta", {}, {"c"}},
       {"If",
        {"c"},
        {},
        {{"then_branch", body_of({}, {{"Alpha", {}, {}}, {"RandomNormal", {}, {}}}, {})}}}}};
  EXPECT_EQ(error_of([&] { return evaluate(graph, {}); }),
            "the reference has no operators Alpha, Zeta; the model draws random values "
            "(RandomNormal), so no one output is the right one");
}

}  // namespace
}  // namespace opdiff::testing

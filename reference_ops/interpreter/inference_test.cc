
#include "reference_ops/interpreter/inference.h"

#include "reference_ops/test_support.h"

namespace opdiff::testing {
namespace {

// Flattens x to [first axis, -1], and multiplies it by a matrix.
Graph flatten_and_multiply(int64_t depth) {
  return {19,
          {{"x"}},
          {{"y"}},
          {{"first", Tensor::list({0})},
           {"rest", Tensor::list({-1})},
           {"w", Tensor(ElementType::kFloat32, {depth, 2})}},
          {{"Relu", {"x"}, {"positive"}},
           {"Shape", {"positive"}, {"shape"}},
           {"Gather", {"shape", "first"}, {"batch"}},
           {"Concat", {"batch", "rest"}, {"flat_shape"}, {{"axis", 0}}},
           {"Reshape", {"positive", "flat_shape"}, {"flat"}},
           {"MatMul", {"flat", "w"}, {"y"}}}};
}

TEST(Inference, FollowsComputedShapesWithoutTheData) {
  const Graph graph = flatten_and_multiply(12);
  const NamedTensors inputs{{"x", Tensor::placeholder(ElementType::kFloat32, {1 << 24, 3, 4})}};
  const ValueInfos values = infer_graph(graph, inputs);
  EXPECT_EQ(values.at("y").shape, (Shape{1 << 24, 2}));
  EXPECT_EQ(values.at("y").value, nullptr);
  EXPECT_EQ(values.at("x").value, nullptr);
  EXPECT_EQ(values.at("w").value, &graph.constants.at("w"));
}

TEST(Inference, FailsWithTheMessageOfEvaluation) {
  const Graph graph = flatten_and_multiply(5);
  const NamedTensors inputs{{"x", Tensor(ElementType::kFloat32, {2, 3, 4})}};
  const std::string error = error_of([&] { return infer_graph(graph, inputs); });
  EXPECT_THAT(error, HasSubstr("the same inner length"));
  EXPECT_EQ(error, error_of([&] { return evaluate(graph, inputs); }));
}

TEST(Inference, SaysWhenAShapeDependsOnUnknownElements) {
  const Graph graph{19,
                    {{"lengths", ElementType::kInt64}},
                    {{"y"}},
                    {},
                    {{"ConstantOfShape", {"lengths"}, {"y"}}}};
  const NamedTensors inputs{{"lengths", Tensor::placeholder(ElementType::kInt64, {2})}};
  EXPECT_THAT(error_of([&] { return infer_graph(graph, inputs); }),
              HasSubstr("only its shape is known"));
}

}  // namespace
}  // namespace opdiff::testing

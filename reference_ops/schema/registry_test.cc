#include "reference_ops/schema/registry.h"

#include "reference_ops/core/collections.h"
#include "reference_ops/interpreter/inference.h"
#include "reference_ops/schema/dynamic_shape.h"
#include "reference_ops/schema/examples.h"
#include "reference_ops/test_support.h"

namespace opdiff::testing {
namespace {

// Calls `check(graph, its outputs)` on the examples of every operator.
template <class Check>
void for_each_example(Check check) {
  for (const unsigned seed : {1, 2, 3}) {
    auto examples = all_examples(seed);
    for (const Operator& op : all_operators()) {
      SCOPED_TRACE(fmt::format("{} with seed {}", op.op_type, seed));
      const std::vector<Graph>& graphs = examples[std::string(op.op_type)];
      EXPECT_FALSE(graphs.empty()) << "it needs an example in its family's examples.cc";
      for (const Graph& graph : graphs) EXPECT_NO_THROW(check(graph, evaluate(graph, {})));
    }
  }
}

TEST(EveryOperator, InfersTheTypesAndShapesThatItComputes) {
  for_each_example([](const Graph& graph, const Tensors& outputs) {
    // Only the settings are known, so that inference throws if it reads any other element.
    const Node& node = graph.nodes[0];
    if (has_dynamic_shape(operator_named(node.op_type))) {
      EXPECT_EQ(infer_graph(graph, {}).at(graph.outputs[0].name).shape, outputs[0].shape());
      return;
    }
    ValueInfos known;
    for (size_t slot = 0; slot < node.inputs.size(); ++slot) {
      if (!node.has_input(slot)) continue;
      ValueInfo input = ValueInfo::of(graph.constants.at(node.inputs[slot]));
      if (role_of(node, slot) != OperandRole::kSetting) input.value = nullptr;
      known.emplace(node.inputs[slot], input);
    }
    const std::vector<ValueInfo> inferred = infer_node(node, graph, known);
    ASSERT_EQ(inferred.size(), outputs.size());
    for (size_t k = 0; k < outputs.size(); ++k) {
      EXPECT_EQ(inferred[k].type, outputs[k].type());
      EXPECT_EQ(inferred[k].shape, outputs[k].shape());
    }
  });
}

TEST(EveryOperator, GivesTheSameBitsWithoutItsFastPath) {
  for_each_example([](const Graph& graph, const Tensors& outputs) {
    EXPECT_TRUE(evaluate(graph, {}, {.definition_only = true}) == outputs);
  });
}

TEST(EveryOperator, HasAFiniteBoundThatHoldsTheReferenceAndNoPerturbedResult) {
  for_each_example([](const Graph& graph, const Tensors& outputs) {
    const Bounds bounds = bound_graph(graph, {}, {});
    for (size_t k = 0; k < outputs.size(); ++k) {
      ASSERT_EQ(bounds[k].nominal().describe(), outputs[k].describe());
      ASSERT_GT(outputs[k].size(), 0);
      for (int64_t i = 0; i < outputs[k].size(); ++i) {
        const double value = outputs[k].real_at(i);
        const Interval range = bounds[k].range(i);
        // A quantised result may be either neighbour of the real one.
        const double nudge = outputs[k].type_info().is_float() ? 1e-4 * (1 + std::abs(value)) : 2;
        EXPECT_TRUE(encloses(range, value) && !range.contains(value - nudge) &&
                    !range.contains(value + nudge))
            << value << " in [" << range.low << ", " << range.high << "]";
      }
    }
  });
}

TEST(Registry, KeepsTheOrderOfReadingsThatDecidesBetweenCauses) {
  std::vector<std::string_view> ids;
  for (const Reading* reading : all_readings()) ids.push_back(reading->id);
  EXPECT_EQ(std::set(ids.begin(), ids.end()).size(), ids.size());
  const auto place = [&](std::string_view id) { return std::ranges::find(ids, id) - ids.begin(); };
  Ints places;
  for (const char* id :
       {"clip_cell_state", "threshold_inclusive", "slice_start_before_first", "float32_length",
        "floor_when_shrinking", "hybrid_in_float", "empty_axes_squeeze_all",
        "output_peephole_sees_old_cell", "clip_stored_cell", "old_nearest_rounds",
        "coordinates_clamped", "output_activation_is_tanh"})
    places.push_back(place(id));
  EXPECT_TRUE(std::ranges::is_sorted(places) && places.back() < std::ssize(ids)) << to_text(places);
}

TEST(Registry, TellsTheKindOfANode) {
  const Node nearest{"Resize", {}, {}};
  const Node linear{"Resize", {}, {}, {{"mode", "linear"}}};
  EXPECT_EQ(node_kind(nearest), OperatorKind::kCopy);
  EXPECT_EQ(node_kind(linear), OperatorKind::kSumOfProducts);
  EXPECT_EQ(node_kind({"com.example.Op", {}, {}}), std::nullopt);
  EXPECT_TRUE(may_lose_precision(linear) && may_lose_precision({"Tanh", {}, {}}));
  EXPECT_FALSE(may_lose_precision(nearest) || may_lose_precision({"Relu", {}, {}}) ||
               may_lose_precision({"Max", {}, {}}));
}

TEST(Registry, GivesTheRolesOfInputsWithOrWithoutADefinition) {
  EXPECT_EQ(role_of({"Gemm", {}, {}}, 2), OperandRole::kBias);
  EXPECT_EQ(role_of({"Concat", {}, {}}, 7), OperandRole::kMoved);
  EXPECT_EQ(role_of({"tfl.RFFT2D", {}, {}}, 1), OperandRole::kSetting);
  EXPECT_EQ(role_of({"com.example.Op", {}, {}}, 0), OperandRole::kUnknown);
  const Node loop{"Loop", {}, {}, {{"body", std::make_shared<const Graph>()}}};
  EXPECT_EQ(role_of(loop, 1), OperandRole::kSetting);
  EXPECT_EQ(role_of(loop, 2), OperandRole::kUnknown);
}

}  // namespace
}  // namespace opdiff::testing

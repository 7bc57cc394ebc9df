#include "reference_ops/core/collections.h"
#include "reference_ops/core/threads.h"
#include "reference_ops/numerics/formula/test_support.h"

namespace opdiff::testing {
namespace {

// Calls `check` on the examples of the operators that are formulas, with each element of their
// float data changed by `edit`, and then converted to `type`.
template <class Edit, class Check>
void for_each_formula(ElementType type, Edit edit, Check check) {
  for (auto& [name, graphs] : all_examples(7)) {
    const Operator& op = operator_named(name);
    if (format_of(name) != Format::kOnnx ||
        !is_one_of(op.family, {"pool", "norm", "softmax", "attention", "sample", "signal"}) ||
        (name == "RotaryEmbedding" && type == ElementType::kFloat64))
      continue;
    SCOPED_TRACE(fmt::format("{} in {}", name, name_of(type)));
    for (Graph& graph : graphs) {
      if (type == ElementType::kBfloat16 && graph.opset < 13) continue;
      for (size_t slot = 0; slot < graph.nodes[0].inputs.size(); ++slot) {
        if (!graph.nodes[0].has_input(slot)) continue;
        Tensor& tensor = graph.constants.at(graph.nodes[0].inputs[slot]);
        if (!tensor.type_info().is_float() || op.input(slot).role != OperandRole::kData) continue;
        Reals values = tensor.reals();
        if (op.input(slot).name != "rois") std::ranges::transform(values, values.begin(), edit);
        tensor = Tensor::from_reals(type, tensor.shape(), values);
      }
      check(graph);
    }
  }
}

void expect_both_paths_and_bound_agree(const Graph& graph) {
  const Tensors outputs = evaluate(graph, {});
  EXPECT_TRUE(evaluate(graph, {}, {.definition_only = true}) == outputs);
  const Bounds bounds = bound_graph(graph, {}, {});
  for (size_t k = 0; k < outputs.size(); ++k) {
    for (int64_t i = 0; i < outputs[k].size(); ++i)
      ASSERT_TRUE(bounds[k].range(i).contains(outputs[k].real_at(i))) << k << ", " << i;
  }
}

TEST(Formulas, AgreeWithTheirDefinitionsInEveryType) {
  using enum ElementType;
  for (const ElementType type : {kFloat16, kBfloat16, kFloat64})
    for_each_formula(
        type, [](double x) { return x * 3; }, expect_both_paths_and_bound_agree);
}

TEST(Formulas, AgreeWithTheirDefinitionsOnTiesZerosAndExtremes) {
  std::mt19937 random(1);
  const auto whole = [](double x) { return std::round(x * 2) / 2; };
  const auto extreme = [&](double x) {
    const Reals specials{0, -0.0, 1e-42, -1e-30, 1e30, -FLT_MAX, HUGE_VAL, -HUGE_VAL, NAN};
    return random() % 8 == 0 ? specials[random() % specials.size()] : x;
  };
  for_each_formula(ElementType::kFloat32, whole, expect_both_paths_and_bound_agree);
  for (int round = 0; round < 3; ++round)
    for_each_formula(ElementType::kFloat32, extreme, expect_both_paths_and_bound_agree);
}

TEST(Formulas, GiveTheSameResultsOnSeveralThreads) {
  const Single single{"Softmax", {ExampleData(1)({600, 100})}};
  const Tensor alone = single.run();
  const Interval last = single.bound().range(59999);
  set_reference_threads(3);
  EXPECT_TRUE(single.run() == alone);
  EXPECT_EQ(single.bound().range(59999).high, last.high);
  set_reference_threads(1);
}

TEST(Formulas, BoundTheResultsOfAnyInputsInTheirRanges) {
  std::mt19937 random(2);
  for_each_formula(ElementType::kFloat32, std::identity(), [&](const Graph& graph) {
    const Node& node = graph.nodes[0];
    Graph moved = graph;
    NamedBounds given;
    for (size_t slot = 0; slot < node.inputs.size(); ++slot) {
      if (!node.has_input(slot) || role_of(node, slot) != OperandRole::kData) continue;
      Tensor& tensor = moved.constants.at(node.inputs[slot]);
      if (!tensor.type_info().is_float() || (node.op_type == "MaxRoiPool" && slot == 1)) continue;
      const Tensor nominal = tensor;
      Intervals ranges;
      for (float& value : tensor.writable_values<float>()) {
        const Interval range = ranges.emplace_back(Interval{value - 0.01F, value + 0.02F});
        value = static_cast<float>(random() % 2 == 0 ? range.low : range.high);
      }
      given.emplace(node.inputs[slot], Bound(nominal, ranges));
    }
    const Bounds bounds = bound_graph(graph, {}, {}, {}, {}, &given);
    const Tensors outputs = evaluate(moved, {});
    const Tensors unmoved = evaluate(graph, {});
    for (size_t k = 0; k < outputs.size(); ++k) {
      EXPECT_THAT(bounds[k].nominal().reals(), near(unmoved[k].reals(), 1e-6));
      for (int64_t i = 0; i < outputs[k].size(); ++i)
        ASSERT_TRUE(bounds[k].range(i).contains(outputs[k].real_at(i))) << k << ", " << i;
    }
  });
}

}  // namespace
}  // namespace opdiff::testing

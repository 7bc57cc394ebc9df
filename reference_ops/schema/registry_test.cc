#include "reference_ops/schema/registry.h"

#include <random>

#include "reference_ops/core/collections.h"
#include "reference_ops/interpreter/inference.h"
#include "reference_ops/test_support.h"

namespace opdiff::testing {
namespace {

using enum ElementType;

Tensor int32s(const Ints& values) { return integers(kInt32, values); }
Tensor int64s(const Ints& values) { return Tensor::list(values); }

// A loop's subgraph over a counter and three floats.
Subgraph loop_part(std::vector<Node> nodes, const Strings& outputs) {
  Graph graph{
      kOpsetOfTflite,   {{"i", kInt32}, {"x"}}, {}, {{"one", int32s({1})}, {"three", int32s({3})}},
      std::move(nodes), Format::kTflite};
  graph.declared = {
      {"next_i", {kInt32, {1}}}, {"next_x", {kFloat32, {3}}}, {"goes_on", {kBool, {1}}}};
  for (const std::string& name : outputs)
    graph.outputs.push_back({name, graph.declaration(name).type});
  return std::make_shared<const Graph>(std::move(graph));
}

// Valid nodes, whose data is drawn from a seed.
class Examples {
 public:
  explicit Examples(unsigned seed) : random_(seed) {}

  std::vector<Graph> of(const Operator& op) {
    std::vector<Graph> graphs;
    for (const auto list : {&Examples::onnx, &Examples::tflite, &Examples::tflite_layers}) {
      for (const Single& single : (this->*list)()) {
        if (single.op_type == op.op_type) graphs.push_back(single.graph());
      }
    }
    if (op.op_type == "tfl.WHILE") graphs.push_back(loop());
    // An operator that works element by element on floats needs no example of its own.
    const bool is_plain = op.kind == OperatorKind::kElementwise || op.kind == OperatorKind::kSelect;
    if (graphs.empty() && is_plain) {
      Single single{std::string(op.op_type), {data({2, 3})}, {}, kNewestOpset};
      if (op.inputs.size() == 2) single.inputs.emplace_back(data({4, 1, 3}));
      graphs.push_back(single.graph());
    }
    return graphs;
  }

 private:
  // Magnitudes lie in [1/4, 5/4), so that no quotient is huge.
  Tensor data(const Shape& shape, ElementType type = kFloat32) {
    Reals values(element_count(shape));
    for (double& value : values) {
      value = (0.25 + std::ldexp(random_(), -32)) * (type == kInt8 ? 40 : 1);
      if (random_() % 2 == 0) value = -value;
    }
    return Tensor::from_reals(type, shape, values);
  }

  Single layer(const std::string& op_type, int64_t gates, size_t outputs) {
    return {op_type,
            {data({3, 2, 4}), data({2, gates * 2, 4}), data({2, gates * 2, 2}),
             data({2, gates * 4}), int32s({3, 1})},
            {{"direction", "bidirectional"}},
            22,
            outputs};
  }

  std::vector<Single> onnx() {
    const Tensor x = data({2, 1, 3});
    const Tensor scale = floats({}, {0.03});
    const Tensor zero = Tensor(kInt8, {});
    return {layer("LSTM", 4, 3),
            layer("GRU", 3, 2),
            layer("RNN", 1, 2),
            {"Slice", {x, int64s({-1}), int64s({0}), int64s({2}), int64s({-1})}},
            {"Transpose", {x}},
            {"MaxPool", {x}, {{"kernel_shape", Ints{2}}, {"pads", Ints{1, 0}}}, 22, 2},
            {"Resize", {x, std::nullopt, floats({1, 2, 1.5})}, {{"mode", "cubic"}}},
            {"Resize", {x, std::nullopt, std::nullopt, int64s({2, 2, 7})}},
            {"Upsample", {x, floats({1, 2, 2})}, {{"mode", "linear"}}, 9},
            {"Identity", {x}},
            {"Squeeze", {x}},
            {"Unsqueeze", {x, int64s({-1, 0})}},
            {"Reshape", {x, int64s({0, -1})}},
            {"Flatten", {x}},
            {"Concat", {x, data({2, 4, 3})}, {{"axis", 1}}},
            {"Split", {x}, {{"axis", -1}, {"num_outputs", 2}}, 22, 2},
            {"Expand", {x, int64s({5, 1})}},
            {"Tile", {x, int64s({1, 2, 3})}},
            {"ReverseSequence", {data({3, 2, 2}), int64s({2, 3})}},
            {"Gather", {x, int64s({2, -3}).reshaped({1, 2})}, {{"axis", 2}}},
            {"Constant", {}, {{"value", x}}},
            {"ConstantOfShape", {int64s({2, 3})}},
            {"Shape", {x}, {{"start", 1}}},
            {"Cast", {x}, {{"to", static_cast<int64_t>(kFloat64)}}},
            {"Cast", {x}, {{"to", static_cast<int64_t>(kInt8)}}},
            {"QuantizeLinear", {x, scale, zero}},
            {"QuantizeLinear", {x, floats({.01, .02, .03})}, {{"axis", 2}}},
            {"DequantizeLinear", {data({5}, kInt8), scale, zero}},
            {"MatMul", {x, data({4, 1, 3, 2})}},
            {"MatMul", {data({3}), data({3})}},
            {"Gemm", {data({3, 2}), data({3, 4}), data({4})}, {{"transA", 1}, {"alpha", 0.5F}}},
            {"ReduceSum", {x, int64s({2})}},
            {"ReduceMean", {x}, {{"keepdims", 0}}},
            {"ReduceMax", {x, int64s({0})}}};
  }

  std::vector<Single> tflite() {
    const Tensor x = data({2, 1, 3});
    const Tensor image = data({1, 2, 3, 2});
    const Tensor bytes = data({2, 3}, kInt8);
    const Tensor bits = integers(kBool, {1, 0});
    const auto giving = [](ElementType type, Single single) {
      single.declared_type = type;
      return single;
    };
    std::vector<Single> all{
        {"tfl.SLICE", {x, int32s({1, 0, 1}), int32s({1, 1, -1})}},
        {"tfl.STRIDED_SLICE",
         {x, int32s({1}), int32s({2}), int32s({1})},
         {{"shrink_axis_mask", 1}}},
        {"tfl.TRANSPOSE", {x, int32s({-1, 0, 1})}},
        {"tfl.RESIZE_BILINEAR", {image, int32s({3, 5})}, {{"half_pixel_centers", 1}}},
        {"tfl.RESIZE_NEAREST_NEIGHBOR", {image, int32s({3, 5})}},
        {"tfl.RESHAPE", {x, int32s({3, -1})}},
        {"tfl.SQUEEZE", {x}},
        {"tfl.EXPAND_DIMS", {x, int32s({1})}},
        {"tfl.CONCATENATION", {x, data({1, 1, 3})}},
        {"tfl.PACK", {x, data({2, 1, 3})}, {{"axis", 1}}},
        {"tfl.SPLIT", {int32s({0}), x}, {}, 22, 2},
        {"tfl.SPLIT_V", {x, int32s({1, -1}), int32s({2})}, {}, 22, 2},
        {"tfl.UNPACK", {x}, {}, 22, 2},
        {"tfl.REVERSE_V2", {x, int32s({2})}},
        {"tfl.FILL", {int32s({2, 3}), data({})}},
        {"tfl.GATHER", {x, int32s({1, 1, 0})}},
        {"tfl.DEQUANTIZE", {bytes}},
        {"tfl.FULLY_CONNECTED", {x, data({4, 3}), data({4})}, {{"keep_num_dims", 1}}},
        giving(kInt8,
               {"tfl.FULLY_CONNECTED", {bytes, data({4, 3}, kInt8), int32s({9, -90, 0, 900})}}),
        giving(kInt8, {"tfl.QUANTIZE", {x}}),
        giving(kInt32, {"tfl.SHAPE", {x}}),
        giving(kInt32, {"tfl.CAST", {x}}),
        giving(kBool, {"tfl.LESS", {int32s({1, 2, 3}), int32s({2})}}),
        giving(kBool, {"tfl.LOGICAL_AND", {bits, bits.reshaped({2, 1})}})};
    for (const ElementType type : {kFloat32, kInt8}) {
      for (const char* name : {"tfl.ADD", "tfl.SUB", "tfl.MUL"})
        all.push_back(giving(type, {name, {data({2, 3}, type), data({3}, type)}}));
      for (const char* name : {"tfl.LOGISTIC", "tfl.TANH"})
        all.push_back(giving(type, {name, {data({2, 3}, type)}}));
    }
    return all;
  }

  // Each has a batch of 2, 3 features and 4 cells.
  std::vector<Single> tflite_layers() {
    const auto lstm = [&](const std::string& op_type, const Shape& x, size_t outputs) {
      const std::map<std::string_view, Shape> shapes{{"input", x},
                                                     {"input weights", {4, 3}},
                                                     {"recurrent weights", {4, 4}},
                                                     {"bias", {4}},
                                                     {"state", {2, 4}}};
      Single single{op_type, {}, {{"fused_activation_function", "TANH"}}, 22, outputs};
      for (const InputRule& input : operator_named(op_type).inputs) {
        const auto shape = shapes.find(input.name);
        single.inputs.push_back(shape == shapes.end() ? std::nullopt
                                                      : std::optional(data(shape->second)));
      }
      return single;
    };
    return {lstm("tfl.UNIDIRECTIONAL_SEQUENCE_LSTM", {2, 2, 3}, 3),
            lstm("tfl.BIDIRECTIONAL_SEQUENCE_LSTM", {2, 2, 3}, 5).with("merge_outputs", 1),
            lstm("tfl.LSTM", {2, 3}, 3),
            {"tfl.LSTM",
             {data({2, 3}), data({2, 4}), data({16, 7}), data({16}), data({2, 4})},
             {{"kernel_type", "BASIC"}},
             22,
             2}};
  }

  Graph loop() {
    const Subgraph condition = loop_part({{"tfl.LESS", {"i", "three"}, {"goes_on"}}}, {"goes_on"});
    const Subgraph body =
        loop_part({{"tfl.ADD", {"i", "one"}, {"next_i"}}, {"tfl.TANH", {"x"}, {"next_x"}}},
                  {"next_i", "next_x"});
    Graph graph =
        Single{"tfl.WHILE", {int32s({0}), data({3})}, {{"cond", condition}, {"body", body}}, 22, 2}
            .graph();
    graph.declared.at("out0").type = kInt32;
    return graph;
  }

  std::mt19937 random_;
};

// Calls `check(graph, its outputs)` on the examples of every operator.
template <class Check>
void for_each_example(Check check) {
  for (const Operator& op : all_operators()) {
    for (const unsigned seed : {1, 2, 3}) {
      SCOPED_TRACE(fmt::format("{} with seed {}", op.op_type, seed));
      const std::vector<Graph> graphs = Examples(seed).of(op);
      EXPECT_FALSE(graphs.empty()) << "it needs an example in this file";
      for (const Graph& graph : graphs) EXPECT_NO_THROW(check(graph, evaluate(graph, {})));
    }
  }
}

TEST(EveryOperator, InfersTheTypesAndShapesThatItComputes) {
  for_each_example([](const Graph& graph, const Tensors& outputs) {
    // Only the settings are known, so that inference throws if it reads any other element.
    const Node& node = graph.nodes[0];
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
  EXPECT_EQ(role_of({"STFT", {}, {}}, 1), OperandRole::kSetting);
  EXPECT_EQ(role_of({"com.example.Op", {}, {}}, 0), OperandRole::kUnknown);
  const Node loop{"Loop", {}, {}, {{"body", std::make_shared<const Graph>()}}};
  EXPECT_EQ(role_of(loop, 1), OperandRole::kSetting);
  EXPECT_EQ(role_of(loop, 2), OperandRole::kUnknown);
}

}  // namespace
}  // namespace opdiff::testing

#include "reference_ops/ops/control/example_bodies.h"

namespace opdiff::testing {
namespace {

// A loop's subgraph over a counter and three floats.
Subgraph loop_part(std::vector<Node> nodes, const Strings& outputs) {
  using enum ElementType;
  Graph graph{
      kOpsetOfTflite,   {{"i", kInt32}, {"x"}}, {}, {{"one", int32s({1})}, {"three", int32s({3})}},
      std::move(nodes), Format::kTflite};
  graph.declared = {
      {"next_i", {kInt32, {1}}}, {"next_x", {kFloat32, {3}}}, {"goes_on", {kBool, {1}}}};
  for (const std::string& name : outputs)
    graph.outputs.push_back({name, graph.declaration(name).type});
  return std::make_shared<const Graph>(std::move(graph));
}

OPDIFF_EXAMPLES(tflite_loop) {
  const Subgraph condition = loop_part({{"tfl.LESS", {"i", "three"}, {"goes_on"}}}, {"goes_on"});
  const Subgraph body =
      loop_part({{"tfl.ADD", {"i", "one"}, {"next_i"}}, {"tfl.TANH", {"x"}, {"next_x"}}},
                {"next_i", "next_x"});
  return {{"tfl.WHILE", {int32s({0}), data({3})}, {{"cond", condition}, {"body", body}}, 22, 2}};
}

// The subgraphs read the nodes' inputs as outer values too, by the names that Single gives them.
OPDIFF_EXAMPLES(control_flow) {
  const Tensor yes = Tensor::from_ints(ElementType::kBool, {}, {1});
  const auto branch = [&](const char* op_type) {
    return body_of({}, {{"Constant", {}, {"x"}, {{"value", data({3})}}}, {op_type, {"x"}, {"y"}}},
                   {"y", "in0"});
  };
  const Subgraph step = body_of(
      {"i", "go", "x"}, {{"Mul", {"x", "in2"}, {"product"}}, {"Tanh", {"product"}, {"next"}}},
      {"go", "next", "product"});
  return {{"If", {yes}, {{"then_branch", branch("Tanh")}, {"else_branch", branch("Relu")}}, 22, 2},
          {"Loop", {int64s({3}), yes, data({2})}, {{"body", step}}, 22, 2},
          {"Scan",
           {data({2}), data({2, 3})},
           {{"body", running_sum()},
            {"num_scan_inputs", 1},
            {"scan_input_axes", Ints{1}},
            {"scan_output_axes", Ints{-1}}},
           22,
           2},
          {"Scan",
           {std::nullopt, data({2}), data({2, 3})},
           {{"body", running_sum(8)}, {"num_scan_inputs", 1}},
           8,
           2}};
}

OPDIFF_EXAMPLES(tflite_branches) {
  const auto branch = [](const char* op_type) {
    return loop_part({{op_type, {"x"}, {"next_x"}}}, {"next_x"});
  };
  const Tensor no = Tensor::from_ints(ElementType::kBool, {1}, {0});
  return {{"tfl.IF",
           {no, int32s({0}), data({3})},
           {{"then_branch", branch("tfl.TANH")}, {"else_branch", branch("tfl.LOGISTIC")}}}};
}

}  // namespace
}  // namespace opdiff::testing

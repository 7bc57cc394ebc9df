#include "reference_ops/schema/examples.h"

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

}  // namespace
}  // namespace opdiff::testing

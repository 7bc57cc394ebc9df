#include "targets/formats/limits.h"

#include <unordered_map>

#include "reference_ops/core/wiring.h"
#include "reference_ops/interpreter/evaluator.h"

namespace opdiff {
namespace {

constexpr int64_t kLongestPath = 50'000;
constexpr int kMostNestedGraphs = 16;
constexpr int64_t kMostInputBytes = 2'000'000'000;
constexpr int64_t kMostGrownBytes = 4'000'000'000;
constexpr int64_t kMostElementsOfASmallOperand = 1 << 16;

void check_graph_limits(const Graph& graph, int nesting, std::set<const Graph*>& seen,
                        int64_t& nodes) {
  OPDIFF_REQUIRE(nesting <= kMostNestedGraphs, "its subgraphs are nested past the limit of {}",
                 kMostNestedGraphs);
  if (!seen.insert(&graph).second) return;
  nodes += std::ssize(graph.nodes);
  OPDIFF_REQUIRE(nodes <= kMostNodes, "it is past the limit of {} nodes", kMostNodes);
  for (const auto& declared : graph.declared) {
    if (!graph.opaque.contains(declared.first))
      within("tensor '" + declared.first + "'", [&] { element_count(declared.second.shape); });
  }
  std::unordered_map<std::string_view, int64_t> depths;
  for (const Node& node : graph.nodes) {
    int64_t depth = 1;
    for (const std::string& name : node.inputs) {
      if (!name.empty()) depth = std::max(depth, depths[name] + 1);
    }
    OPDIFF_REQUIRE(depth <= kLongestPath, "its depth is past the limit of {} nodes in a row",
                   kLongestPath);
    for (const std::string& name : node.outputs) depths[name] = depth;
    for (const auto& attribute : node.attributes) {
      if (const auto* inner = std::get_if<Subgraph>(&attribute.second))
        check_graph_limits(**inner, nesting + 1, seen, nodes);
    }
  }
}

}  // namespace

void check_limits(const Graph& graph) {
  std::set<const Graph*> seen;
  int64_t nodes = 0;
  check_graph_limits(graph, 0, seen, nodes);
  double total = 0;
  for (const Port& port : graph.inputs) {
    if (!port.dimensions || graph.constants.contains(port.name)) continue;
    double bytes = info(port.type).bytes();
    for (const Dimension& dimension : *port.dimensions)
      bytes *= static_cast<double>(dimension.length.value_or(1));
    OPDIFF_REQUIRE((total += bytes) <= kMostInputBytes,
                   "with '{}', which is {}, its inputs are past the limit of {} bytes",
                   port.title(), port.describe(), kMostInputBytes);
  }
}

void check_growth(const Graph& graph, const NamedTensors& inputs) {
  NamedTensors values = bind_inputs(graph, inputs);
  const auto is_small = [&](const std::string& name) {
    return values.contains(name) && values.at(name).size() <= kMostElementsOfASmallOperand;
  };
  int64_t grown = 0;
  for (const Node& node : graph.nodes) {
    // A loop may never end, which a backend's timeout deals with.
    if (node.op_type == "tfl.WHILE" || !std::ranges::all_of(reads_of(node), is_small)) continue;
    try {
      evaluate_node(node, graph, values);
    } catch (const Error& error) {
      // Any other error only means that the reference cannot compute the node.
      if (std::string_view(error.what())
              .ends_with(fmt::format("limit of {} elements", kMaxElements)))
        throw;
    }
    for (const std::string& name : node.outputs) {
      if (!values.contains(name) || is_small(name)) continue;
      grown += std::ssize(values.extract(name).mapped().bytes());
      OPDIFF_REQUIRE(grown <= kMostGrownBytes,
                     "with {}, its nodes grow tensors past the limit of {} bytes", describe(node),
                     kMostGrownBytes);
    }
  }
}

}  // namespace opdiff

#include "targets/formats/limits.h"

#include <unordered_map>

#include "reference_ops/core/wiring.h"
#include "reference_ops/interpreter/evaluator.h"
#include "reference_ops/interpreter/inference.h"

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

// The size of those outputs of the node that are not small.
int64_t large_bytes(const Node& node, const std::vector<ValueInfo>& results) {
  int64_t bytes = 0;
  for (size_t slot = 0; slot < results.size(); ++slot) {
    const int64_t elements = element_count(results[slot].shape);
    if (node.has_output(slot) && elements > kMostElementsOfASmallOperand)
      bytes += elements * info(results[slot].type).bytes();
  }
  return bytes;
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
  int64_t grown = 0;
  for (const Node& node : graph.nodes) {
    ValueInfos operands;
    for (const std::string& name : node.inputs) {
      if (values.contains(name) && values.at(name).size() <= kMostElementsOfASmallOperand)
        operands.emplace(name, ValueInfo::of(values.at(name)));
    }
    const auto is_small = [&](const std::string& name) { return operands.contains(name); };
    // A loop may never end, which a backend's timeout deals with.
    if (has_subgraph(node) || !std::ranges::all_of(reads_of(node), is_small)) continue;
    try {
      const int64_t bytes = large_bytes(node, infer_node(node, graph, operands));
      grown += bytes;
      // A small result may be the shape or the data of a later node that grows.
      if (bytes == 0) bind_results(node, graph, results_of(node, graph, values), values);
    } catch (const SizeLimitError& error) {
      fail("{}: {}", describe(node), error.what());
    } catch (const Error&) {
      continue;  // the reference cannot compute the node
    }
    OPDIFF_REQUIRE(grown <= kMostGrownBytes,
                   "with {}, its nodes grow tensors past the limit of {} bytes", describe(node),
                   kMostGrownBytes);
  }
}

}  // namespace opdiff

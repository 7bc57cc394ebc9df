#include "harness/model/neighbourhood.h"

#include "reference_ops/ops/properties.h"
#include "reference_ops/schema/registry.h"

namespace opdiff {
namespace {

constexpr int kFarthestNeighbour = 3;
// A Concat of a thousand steps would be in each step's neighbourhood, with all its inputs.
constexpr size_t kMostOperandsOfANeighbour = 64;

Ints adjacent_nodes(const Node& node, bool upstream, const Wiring& wiring) {
  Ints nodes;
  for (const std::string& name : upstream ? node.inputs : node.outputs) {
    const std::optional<int64_t> producer = wiring.producer(name);
    append(nodes, !upstream ? wiring.readers(name) : producer ? Ints{*producer} : Ints{});
  }
  return nodes;
}

bool only_changes_form(const Node& node) {
  return node_kind(node) == OperatorKind::kConvert ||
         has_property(node, OpProperty::kRearrangesAxes);
}

}  // namespace

bool is_in_reference(const Node& node, int opset) {
  try {
    operator_for(node, opset);
    return !node.calls_function;
  } catch (const Error&) {
    return false;
  }
}

Ints neighbourhood_of(int64_t centre, const Values& values) {
  const Graph& graph = values.graph();
  std::set<int64_t> nodes{centre};
  for (const bool upstream : {true, false}) {
    Ints front{centre};
    for (int distance = 0; distance < kFarthestNeighbour; ++distance) {
      for (const int64_t from : std::exchange(front, {})) {
        for (const int64_t next :
             adjacent_nodes(graph.nodes[from], upstream, values.cutter().wiring())) {
          const Node& node = graph.nodes[next];
          if (node.inputs.size() + node.outputs.size() > kMostOperandsOfANeighbour ||
              !is_in_reference(node, graph.opset) || has_subgraph(node) || node.outputs.empty() ||
              values.is_fixed(node.outputs[0]))
            continue;
          if (nodes.insert(next).second && only_changes_form(node)) front.push_back(next);
        }
      }
    }
  }
  return {nodes.begin(), nodes.end()};
}

}  // namespace opdiff

#pragma once

#include "reference_ops/core/graph.h"

// Which values a node needs, and for how long.
namespace opdiff {

// The outer values that the node's subgraphs read. In an Invocation, they follow the node's own
// inputs in this order.
Strings captured_by(const Node& node);

// For each node, the values that nothing needs once it has run. The graph's outputs and the new
// states of its variables are always needed.
std::vector<Strings> last_uses(const Graph& graph);

}  // namespace opdiff

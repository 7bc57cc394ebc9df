#pragma once

#include "reference_ops/schema/examples.h"

// Subgraphs for the examples and the tests of If, Loop and Scan.
namespace opdiff::testing {

inline Subgraph body_of(const Strings& inputs, std::vector<Node> nodes, const Strings& outputs,
                        int opset = 22) {
  Graph graph{opset, {}, {}, {}, std::move(nodes)};
  for (const std::string& name : inputs) graph.inputs.push_back({.name = name, .has_type = false});
  for (const std::string& name : outputs)
    graph.outputs.push_back({.name = name, .has_type = false});
  return std::make_shared<const Graph>(std::move(graph));
}

// The body of a Scan that gives the sum so far, as its state and as its output.
inline Subgraph running_sum(int opset = 22) {
  return body_of({"sum", "term"}, {{"Add", {"sum", "term"}, {"next"}}}, {"next", "next"}, opset);
}

}  // namespace opdiff::testing

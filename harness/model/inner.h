#pragma once

#include "harness/model/values.h"

namespace opdiff {

// A branch, a loop's body or a function, with the inputs that it gets the first time that it runs.
struct InnerModel {
  std::string title;
  std::unique_ptr<ModelSource> source;
  Graph graph;
  NamedTensors inputs{};
  std::string why_not{};  // why it cannot be run
  bool runs = true;       // false for the branch that is not taken
};

// One for each subgraph of the node, or for the function that it calls.
std::vector<InnerModel> inner_models(const Node& node, Values& values);

// Whether the hosts, or else the reference, give all of the graph's outputs for these inputs.
bool can_compute(const ModelSource& source, const Graph& graph, const NamedTensors& inputs,
                 const std::vector<Runner>& hosts);

}  // namespace opdiff

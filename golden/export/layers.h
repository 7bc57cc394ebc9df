#pragma once

#include "targets/case.h"

namespace opdiff {

// One result of one node of a model's main graph.
struct Layer {
  std::string name;  // of the tensor
  std::string op;
  int64_t node;    // its number in the model's file
  int64_t tensor;  // its number in a TFLite file; -1 in ONNX, which has only names
};

// The layers in the order in which they run. States that a node overwrites are not among them.
std::vector<Layer> layers_of(const Case& test);

// The same graph, with the layers as its outputs.
Graph with_layers_as_outputs(Graph graph, const std::vector<Layer>& layers);

}  // namespace opdiff

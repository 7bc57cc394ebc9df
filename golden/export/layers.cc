#include "golden/export/layers.h"

#include <algorithm>

#include "reference_ops/core/wiring.h"
#include "targets/formats/model_file.h"
#include "targets/formats/tflite/model.h"

namespace opdiff {
namespace {

// The graph has a node's new state as a further output, which is the variable's tensor in the file.
bool is_variable_tensor(const Graph& file, int64_t tensor) {
  return std::ranges::any_of(file.variables, [&](const Variable& variable) {
    return file.declaration(variable.name).origin == tensor;
  });
}

}  // namespace

std::vector<Layer> layers_of(const Case& test) {
  // A case line's graph has no numbers, so they are read from the file that the device gets.
  const bool is_tflite = test.graph.format == Format::kTflite;
  const Graph file = is_tflite ? read_any_tflite(model_of(test), 0) : test.graph;
  const Wiring computed(test.graph);
  std::vector<Layer> layers;
  for (int64_t place = 0; place < std::ssize(file.nodes); ++place) {
    const Node& node = file.nodes[place];
    for (const std::string& name : node.outputs) {
      if (name.empty() || !computed.producer(name)) continue;
      const int64_t tensor = is_tflite ? file.declaration(name).origin : -1;
      if (is_variable_tensor(file, tensor)) continue;
      layers.push_back({name, std::string(without_prefix(node.op_type)),
                        node.origin < 0 ? place : node.origin, tensor});
    }
  }
  return layers;
}

Graph with_layers_as_outputs(Graph graph, const std::vector<Layer>& layers) {
  graph.outputs.clear();
  for (const Layer& layer : layers)
    graph.outputs.push_back({.name = layer.name, .has_type = false});
  return graph;
}

}  // namespace opdiff

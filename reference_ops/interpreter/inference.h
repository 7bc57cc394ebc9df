#pragma once

#include "reference_ops/schema/operator.h"

// Finds the types and shapes of values without computing them. It makes the checks of evaluation,
// with the same messages, but for those that need the elements of data.
namespace opdiff {

struct ValueInfo {
  ElementType type;
  Shape shape;
  const Tensor* value = nullptr;  // null if the elements are not known

  // It points to the tensor, unless that is a placeholder.
  static ValueInfo of(const Tensor& tensor) {
    return {tensor.type(), tensor.shape(), tensor.has_elements() ? &tensor : nullptr};
  }
};

using ValueInfos = std::map<std::string, ValueInfo, std::less<>>;

// All results that the node's operator gives, used or not, with no values. `known` must have each
// input of the node, and each outer value that its subgraphs read. It throws if a setting that
// decides a shape, such as Slice's starts, has no value, or if the data decides it, as in NonZero.
std::vector<ValueInfo> infer_node(const Node& node, const Graph& graph, const ValueInfos& known,
                                  const EvaluationOptions& options = {});

// Every value of the graph. Only the nodes that settings depend on are evaluated, as in
// Shape -> Gather -> Reshape. An input may be a placeholder. The graph's constants and `inputs`
// have their values in the result, so they must outlive it.
ValueInfos infer_graph(const Graph& graph, const NamedTensors& inputs,
                       const EvaluationOptions& options = {});

}  // namespace opdiff

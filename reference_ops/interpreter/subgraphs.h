#pragma once

#include "reference_ops/interpreter/graph_bounds.h"

// The interpreter's three ways through a graph, for the operators that run subgraphs. `values` has
// the subgraph's inputs and the outer values that it reads. They are not held to its declarations,
// since a loop's values may change their shapes. Each function gives the subgraph's outputs.
namespace opdiff {

Tensors evaluate_subgraph(const Graph& graph, NamedTensors values,
                          const EvaluationOptions& options);

Bounds bound_subgraph(const Graph& graph, NamedBounds values, const Precision& precision,
                      const Readings& readings);

// Values and outputs may be placeholders. The outputs named in `wanted` get their elements, if the
// values allow that.
Tensors infer_subgraph(const Graph& graph, NamedTensors values, const EvaluationOptions& options,
                       const Strings& wanted = {});

}  // namespace opdiff

#pragma once

#include "reference_ops/operator.h"

// Runs the reference on a graph. Errors name the node, the rule and the values that break it.
namespace opdiff {

// Checks what needs no input values: operators, attributes and wiring.
void check_graph(const Graph& graph);

// The graph's constants with `inputs`, which are checked against their declarations.
NamedTensors bind_inputs(const Graph& graph, const NamedTensors& inputs);

// Adds the node's outputs to `values`.
void evaluate_node(const Node& node, int opset, NamedTensors& values,
                   const EvaluationOptions& options = {});

// The graph's outputs, in order.
Tensors evaluate(const Graph& graph, const NamedTensors& inputs,
                 const EvaluationOptions& options = {});

// "node 'gru_1' (GRU)", for errors.
std::string describe(const Node& node);

}  // namespace opdiff

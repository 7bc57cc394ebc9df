#pragma once

#include "reference_ops/schema/operator.h"

// Runs the reference on a graph. Errors name the node, the rule and the values that break it.
namespace opdiff {

// Checks what needs no input values: operators, attributes and wiring.
void check_graph(const Graph& graph);

// The graph's constants and variables with `inputs`, which are checked against their declarations.
// `before` has the values of the call before, whose state lives on.
NamedTensors bind_inputs(const Graph& graph, const NamedTensors& inputs,
                         const NamedTensors* before = nullptr);

// All that the node's operator gives, used or not.
Tensors results_of(const Node& node, const Graph& graph, const NamedTensors& values,
                   const EvaluationOptions& options = {});
// Adds the node's outputs to `values`.
void evaluate_node(const Node& node, const Graph& graph, NamedTensors& values,
                   const EvaluationOptions& options = {});

// Every value of a checked graph.
NamedTensors evaluate_all(const Graph& graph, const NamedTensors& inputs,
                          const EvaluationOptions& options = {},
                          const NamedTensors* before = nullptr);

// The outputs of each call on one loaded model.
std::vector<Tensors> evaluate_calls(const Graph& graph, std::span<const NamedTensors> calls,
                                    const EvaluationOptions& options = {});

// Of a valid model. Empty if that profile's runtime has no kernel for it.
std::optional<std::vector<Tensors>> evaluate_if_able(const Graph& graph,
                                                     std::span<const NamedTensors> calls,
                                                     Profile profile);

// The outputs of a first call, in order.
Tensors evaluate(const Graph& graph, const NamedTensors& inputs,
                 const EvaluationOptions& options = {});

// Whether the node, or any of the graph, computes integers whose bits depend on the profile.
bool follows_profile(const Node& node, const Graph& graph);
bool follows_profile(const Graph& graph);

// "node 'gru_1' (GRU)", for errors.
std::string describe(const Node& node);

}  // namespace opdiff

#pragma once

#include "reference_ops/schema/operator.h"

// Runs the reference on a graph. Errors name the node, the rule and the values that break it.
namespace opdiff {

// Checks the graph's operators, attributes and wiring, none of which needs input values. One error
// names all the operators that the reference lacks, in subgraphs too.
void check_graph(const Graph& graph);

// The values that a call starts from: the graph's constants and variables, and `inputs`, which are
// checked against their declarations. The variables take their state from `before`, which has the
// values of the previous call.
NamedTensors bind_inputs(const Graph& graph, const NamedTensors& inputs,
                         const NamedTensors* before = nullptr);

// All results that the node's operator gives, used or not.
Tensors results_of(const Node& node, const Graph& graph, const NamedTensors& values,
                   const EvaluationOptions& options = {});
// Checks a node's results against the graph's declarations, and adds the named ones to `values`.
void bind_results(const Node& node, const Graph& graph, Tensors results, NamedTensors& values);
// Does both, and names the node in any error.
void evaluate_node(const Node& node, const Graph& graph, NamedTensors& values,
                   const EvaluationOptions& options = {});

// Computes every value of a graph that has passed check_graph.
NamedTensors evaluate_all(const Graph& graph, const NamedTensors& inputs,
                          const EvaluationOptions& options = {},
                          const NamedTensors* before = nullptr);

// The outputs of each call on one loaded model. Only the live values stay in memory.
std::vector<Tensors> evaluate_calls(const Graph& graph, std::span<const NamedTensors> calls,
                                    const EvaluationOptions& options = {});

// The same for a model that is known to be valid. It is empty if the profile's runtime has no
// kernel for it.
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

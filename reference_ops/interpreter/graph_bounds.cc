#include "reference_ops/interpreter/graph_bounds.h"

#include "reference_ops/core/collections.h"
#include "reference_ops/interpreter/copy_bounds.h"
#include "reference_ops/interpreter/evaluator.h"
#include "reference_ops/interpreter/quantized_bounds.h"
#include "reference_ops/interpreter/scopes.h"
#include "reference_ops/interpreter/subgraphs.h"
#include "reference_ops/schema/registry.h"

namespace opdiff {
namespace {

Bounds bound_node(const BoundInvocation& bounding) {
  const Invocation& call = bounding.call;
  const Operator& op = operator_for(call.node, call.opset);
  const auto is_exact = [](const Bound* input) { return !input || input->exact(); };
  if (bounding.precision.profile && follows_profile(call.node, call.graph) &&
      std::ranges::all_of(bounding.inputs, is_exact)) {
    const Tensors results = op.evaluate(call);
    return {results.begin(), results.end()};
  }
  return op.bound ? op.bound(bounding) : bound_copies(op, bounding);
}

Bound widened(const Bound& bound, double by) {
  if (by == 0) return bound;
  Intervals ranges = bound.ranges();
  for (Interval& range : ranges) range = widen(range, by);
  return {bound.nominal(), std::move(ranges)};
}

// The backend may have gone on from a more precise value than the one that it returned.
Bound around(const Tensor& observed, const Precision& precision) {
  Bound exact(observed);
  if (!observed.type_info().is_float()) return exact;
  const ErrorModel model = ErrorModel::of(observed.type(), precision);
  Intervals ranges = exact.ranges();
  for (Interval& range : ranges) range = widen(model.store(range), model.flushed);
  return {observed, std::move(ranges)};
}

// Bounds all nodes, drops each value after its last use, and gives the outputs.
Bounds bound_nodes(const Graph& graph, NamedBounds& values, const Precision& precision,
                   const Readings& readings, const Tensors& observed) {
  std::map<std::string_view, const Tensor*> seen;
  for (size_t k = 0; k < observed.size(); ++k) seen[graph.outputs.at(k).name] = &observed[k];

  // For a value that the backend returned, this holds the bound to judge it by. `values` then holds
  // what was returned, so that later nodes start from it.
  NamedBounds allowed;
  const EvaluationOptions options{readings, false, precision.profile};
  const QuantizedAllowance allowance(graph, precision);
  const std::vector<Strings> last = last_uses(graph);
  for (size_t place = 0; place < graph.nodes.size(); ++place) {
    const Node& node = graph.nodes[place];
    Invocation call{node, graph, graph.opset, options, {}};
    BoundInvocation bounding{call, {}, allowance.precision_of(node), {}, allowance.steps_of(node)};
    for (const std::string& name : node.outputs) {
      const auto found = seen.find(allowance.dequantized(name));
      bounding.observed.push_back(found == seen.end() ? nullptr : found->second);
    }
    Strings reads = node.inputs;
    append(reads, captured_by(node));
    for (const std::string& name : reads) {
      const Bound* input = name.empty() ? nullptr : &values.at(name);
      bounding.inputs.push_back(input);
      call.inputs.push_back(input ? &input->nominal() : nullptr);
    }
    Bounds results = within(describe(node), [&] { return bound_node(bounding); });
    for (size_t slot = 0; slot < node.outputs.size(); ++slot) {
      if (!node.has_output(slot)) continue;
      OPDIFF_REQUIRE(slot < results.size(), "{} has too many outputs", describe(node));
      Bound& result = results[slot];
      if (slot < bounding.steps.size()) result = widened(result, bounding.steps[slot]);
      const auto actual = seen.find(node.outputs[slot]);
      if (actual != seen.end() && !result.exact() &&
          Port::like("", result.nominal()).accepts(*actual->second)) {
        allowed.emplace(node.outputs[slot],
                        std::exchange(result, around(*actual->second, bounding.precision)));
      }
      values.emplace(node.outputs[slot], std::move(result));
    }
    for (const std::string& name : last[place]) values.erase(name);
  }

  Bounds outputs;
  for (const Port& port : graph.outputs) {
    outputs.push_back(allowed.contains(port.name) ? allowed.at(port.name) : values.at(port.name));
  }
  return outputs;
}

}  // namespace

Bounds bound_graph(const Graph& graph, const NamedTensors& inputs, const Precision& precision,
                   const Readings& readings, const Tensors& observed, NamedBounds* given) {
  NamedBounds values = given ? *given : NamedBounds{};
  for (const auto& [name, tensor] : bind_inputs(graph, inputs)) values.emplace(name, tensor);
  Bounds outputs = bound_nodes(graph, values, precision, readings, observed);
  for (const Variable& variable : graph.variables) {
    if (given) given->insert_or_assign(variable.name, values.at(variable.updated));
  }
  return outputs;
}

Bounds bound_subgraph(const Graph& graph, NamedBounds values, const Precision& precision,
                      const Readings& readings) {
  for (const auto& [name, tensor] : graph.constants) values.emplace(name, tensor);
  return bound_nodes(graph, values, precision, readings, {});
}

}  // namespace opdiff

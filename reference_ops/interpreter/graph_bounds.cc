#include "reference_ops/interpreter/graph_bounds.h"

#include "reference_ops/core/collections.h"
#include "reference_ops/core/gather.h"
#include "reference_ops/interpreter/evaluator.h"
#include "reference_ops/interpreter/quantized_bounds.h"
#include "reference_ops/schema/registry.h"

namespace opdiff {
namespace {

// Storage narrower than the tensor's type rounds even what is only copied.
bool copies_exactly(const Bound& data, const Precision& precision) {
  const TypeInfo& type = data.nominal().type_info();
  return data.exact() &&
         (!type.is_wide_float() || ErrorModel::of(type.type, precision).operand == 0);
}

// Runs the operator on the positions of its data, to learn where each range goes.
Bounds bound_copies(const Operator& op, const BoundInvocation& bounding) {
  Bounds results;
  for (Tensor& nominal : op.evaluate(bounding.call)) results.emplace_back(std::move(nominal));
  std::vector<size_t> copied;
  for (size_t slot = 0; slot < bounding.inputs.size(); ++slot) {
    if (op.input(slot).role == OperandRole::kMoved) copied.push_back(slot);
  }
  // The inputs after the data are indices or lengths. If they are undefined, so is the result.
  for (size_t slot = copied.empty() ? 0 : copied.back() + 1; slot < bounding.inputs.size();
       ++slot) {
    const Bound* input = bounding.inputs[slot];
    if (!input || op.input(slot).role == OperandRole::kUnread || !input->has_undefined_element())
      continue;
    for (Bound& result : results)
      result = Bound(result.nominal(), Intervals(result.nominal().size(), Interval::unbounded()));
    return results;
  }
  if (std::ranges::all_of(copied, [&](size_t slot) {
        return copies_exactly(*bounding.inputs[slot], bounding.precision);
      })) {
    return results;
  }

  Intervals pool;
  Tensors positions(bounding.inputs.size());
  Invocation on_positions = bounding.call;
  for (const size_t slot : copied) {
    const Bound& data = *bounding.inputs[slot];
    positions[slot] = counting_tensor(data.nominal().shape(), std::ssize(pool));
    on_positions.inputs[slot] = &positions[slot];
    append(pool,
           data.nominal().type_info().is_float() ? data.loaded(bounding.model()) : data.ranges());
  }
  const Tensors sources = op.evaluate(on_positions);
  for (size_t slot = 0; slot < results.size(); ++slot) {
    Intervals ranges;
    for (const int64_t source : sources[slot].ints()) ranges.push_back(pool[source]);
    results[slot] = Bound(results[slot].nominal(), std::move(ranges));
  }
  return results;
}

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

}  // namespace

Bounds bound_graph(const Graph& graph, const NamedTensors& inputs, const Precision& precision,
                   const Readings& readings, const Tensors& observed, NamedBounds* given) {
  NamedBounds values = given ? *given : NamedBounds{};
  for (const auto& [name, tensor] : bind_inputs(graph, inputs)) values.emplace(name, tensor);
  std::map<std::string_view, const Tensor*> seen;
  for (size_t k = 0; k < observed.size(); ++k) seen[graph.outputs.at(k).name] = &observed[k];

  // For a value that the backend returned, this holds the bound to judge it by. `values` then holds
  // what was returned, so that later nodes start from it.
  NamedBounds allowed;
  const EvaluationOptions options{readings, false, precision.profile};
  const QuantizedAllowance allowance(graph, precision);
  for (const Node& node : graph.nodes) {
    Invocation call{node, graph, graph.opset, options, {}};
    BoundInvocation bounding{call, {}, allowance.precision_of(node), {}, allowance.steps_of(node)};
    for (const std::string& name : node.outputs) {
      const auto found = seen.find(allowance.dequantized(name));
      bounding.observed.push_back(found == seen.end() ? nullptr : found->second);
    }
    for (const std::string& name : node.inputs) {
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
  }

  for (const Variable& variable : graph.variables) {
    if (given) given->insert_or_assign(variable.name, values.at(variable.updated));
  }
  Bounds outputs;
  for (const Port& port : graph.outputs) {
    outputs.push_back(allowed.contains(port.name) ? allowed.at(port.name) : values.at(port.name));
  }
  return outputs;
}

}  // namespace opdiff

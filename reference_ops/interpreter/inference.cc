#include "reference_ops/interpreter/inference.h"

#include "reference_ops/interpreter/evaluator.h"
#include "reference_ops/schema/registry.h"

namespace opdiff {
namespace {

// The values whose elements some setting depends on.
std::set<std::string_view> sources_of_settings(const Graph& graph) {
  std::set<std::string_view> sources;
  for (size_t place = graph.nodes.size(); place-- > 0;) {
    const Node& node = graph.nodes[place];
    const bool is_source = std::ranges::any_of(
        node.outputs, [&](const std::string& name) { return sources.contains(name); });
    for (size_t slot = 0; slot < node.inputs.size(); ++slot) {
      const OperandRole role = role_of(node, slot);
      if (node.has_input(slot) &&
          (role == OperandRole::kSetting || (is_source && role != OperandRole::kUnread)))
        sources.insert(node.inputs[slot]);
    }
  }
  return sources;
}

bool can_evaluate(const Node& node, const NamedTensors& values) {
  for (size_t slot = 0; slot < node.inputs.size(); ++slot) {
    if (node.has_input(slot) && role_of(node, slot) != OperandRole::kUnread &&
        !values.at(node.inputs[slot]).has_elements())
      return false;
  }
  return true;
}

}  // namespace

std::vector<ValueInfo> infer_node(const Node& node, const Graph& graph, const ValueInfos& known,
                                  const EvaluationOptions& options) {
  const Operator& op = operator_for(node, graph.opset);
  Tensors inputs(node.inputs.size());
  Invocation call{node, graph, graph.opset, options, {}};
  for (size_t slot = 0; slot < inputs.size(); ++slot) {
    call.inputs.push_back(node.has_input(slot) ? &inputs[slot] : nullptr);
    if (!node.has_input(slot)) continue;
    const ValueInfo& input = known.at(node.inputs[slot]);
    // Indices decide no shape, but those that are known are checked.
    const OperandRole role = op.input(slot).role;
    const bool is_read = role == OperandRole::kSetting || role == OperandRole::kIndex;
    inputs[slot] =
        is_read && input.value ? *input.value : Tensor::placeholder(input.type, input.shape);
  }
  std::vector<ValueInfo> results;
  for (const Tensor& result : op.infer(call)) results.push_back({result.type(), result.shape()});
  return results;
}

ValueInfos infer_graph(const Graph& graph, const NamedTensors& inputs,
                       const EvaluationOptions& options) {
  check_graph(graph);
  const std::set<std::string_view> sources = sources_of_settings(graph);
  NamedTensors values = bind_inputs(graph, inputs);
  ValueInfos known;
  for (const auto& [name, tensor] : values) known.emplace(name, ValueInfo::of(tensor));
  for (const Node& node : graph.nodes) {
    const auto is_source = [&](const std::string& name) { return sources.contains(name); };
    if (std::ranges::any_of(node.outputs, is_source) && can_evaluate(node, values)) {
      evaluate_node(node, graph, values, options);
    } else {
      within(describe(node), [&] {
        Tensors results;
        for (const ValueInfo& result : infer_node(node, graph, known, options))
          results.push_back(Tensor::placeholder(result.type, result.shape));
        bind_results(node, graph, std::move(results), values);
      });
    }
    for (const std::string& name : node.outputs) {
      if (!name.empty()) known.emplace(name, ValueInfo::of(values.at(name)));
    }
  }
  // `values` ends here, so the result may point only to the caller's tensors.
  for (auto& [name, info] : known) {
    const NamedTensors& owner = inputs.contains(name) ? inputs : graph.constants;
    info.value = info.value && owner.contains(name) ? &owner.at(name) : nullptr;
  }
  return known;
}

}  // namespace opdiff

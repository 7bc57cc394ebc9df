#include "reference_ops/interpreter/inference.h"

#include "reference_ops/interpreter/evaluator.h"
#include "reference_ops/interpreter/scopes.h"
#include "reference_ops/interpreter/subgraphs.h"
#include "reference_ops/schema/dynamic_shape.h"
#include "reference_ops/schema/registry.h"

namespace opdiff {
namespace {

using SourceNames = std::set<std::string, std::less<>>;

// Whether the node must be evaluated, for its elements or for its shape.
bool is_needed(const Node& node, const SourceNames& sources) {
  return has_dynamic_shape(operator_named(node.op_type)) ||
         std::ranges::any_of(node.outputs,
                             [&](const std::string& name) { return sources.contains(name); });
}

// Adds the values whose elements some shape depends on, or one of `sources` does.
SourceNames sources_of_settings(const Graph& graph, SourceNames sources) {
  for (size_t place = graph.nodes.size(); place-- > 0;) {
    const Node& node = graph.nodes[place];
    const bool is_source = is_needed(node, sources);
    for (size_t slot = 0; slot < node.inputs.size(); ++slot) {
      const OperandRole role = role_of(node, slot);
      if (node.has_input(slot) &&
          (role == OperandRole::kSetting || (is_source && role != OperandRole::kUnread)))
        sources.insert(node.inputs[slot]);
    }
    SourceNames inner;
    for (const auto& attribute : node.attributes) {
      if (const auto* subgraph = std::get_if<Subgraph>(&attribute.second))
        inner.merge(sources_of_settings(**subgraph, {}));
    }
    for (const std::string& name : captured_by(node)) {
      if (is_source || inner.contains(name)) sources.insert(name);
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
  return std::ranges::all_of(
      captured_by(node), [&](const std::string& name) { return values.at(name).has_elements(); });
}

// Adds each node's results to `values`: placeholders, but for those whose elements are needed.
ValueInfos infer_nodes(const Graph& graph, NamedTensors& values, const EvaluationOptions& options,
                       const Strings& wanted) {
  const SourceNames sources = sources_of_settings(graph, {wanted.begin(), wanted.end()});
  ValueInfos known;
  for (const auto& [name, tensor] : values) known.emplace(name, ValueInfo::of(tensor));
  for (const Node& node : graph.nodes) {
    if (is_needed(node, sources) && can_evaluate(node, values)) {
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
  return known;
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
  Tensors captured;
  for (const std::string& name : captured_by(node)) {
    const auto outer = known.find(name);
    OPDIFF_REQUIRE(outer != known.end(), "nothing is known of '{}', which its subgraph reads",
                   name);
    const ValueInfo& input = outer->second;
    captured.push_back(input.value ? *input.value : Tensor::placeholder(input.type, input.shape));
  }
  for (const Tensor& tensor : captured) call.inputs.push_back(&tensor);
  std::vector<ValueInfo> results;
  for (const Tensor& result : op.infer(call)) results.push_back({result.type(), result.shape()});
  return results;
}

Tensors infer_subgraph(const Graph& graph, NamedTensors values, const EvaluationOptions& options,
                       const Strings& wanted) {
  values.insert(graph.constants.begin(), graph.constants.end());
  infer_nodes(graph, values, options, wanted);
  Tensors outputs;
  for (const Port& port : graph.outputs) outputs.push_back(values.at(port.name));
  return outputs;
}

ValueInfos infer_graph(const Graph& graph, const NamedTensors& inputs,
                       const EvaluationOptions& options) {
  check_graph(graph);
  NamedTensors values = bind_inputs(graph, inputs);
  ValueInfos known = infer_nodes(graph, values, options, {});
  // `values` ends here, so the result may point only to the caller's tensors.
  for (auto& [name, info] : known) {
    const NamedTensors& owner = inputs.contains(name) ? inputs : graph.constants;
    info.value = info.value && owner.contains(name) ? &owner.at(name) : nullptr;
  }
  return known;
}

}  // namespace opdiff

#include "targets/known_values.h"

#include "reference_ops/core/wiring.h"
#include "reference_ops/interpreter/evaluator.h"
#include "reference_ops/schema/registry.h"

namespace opdiff {

KnownValues::KnownValues(const Graph& graph, const NamedTensors& inputs)
    : graph_(graph), values_(bind_inputs(graph, inputs)) {
  for (const auto& constant : graph.constants) {
    if (!inputs.contains(constant.first)) constants_.insert(constant.first);
  }
  folded_ = constants_;
  for (const Node& node : graph.nodes) {
    const Strings reads = reads_of(node);
    if (is_constant_node(node)) constants_.insert(node.outputs.begin(), node.outputs.end());
    if (std::ranges::all_of(reads, [&](const std::string& name) { return is_folded(name); }))
      folded_.insert(node.outputs.begin(), node.outputs.end());
    try {
      if (std::ranges::all_of(reads, [&](const std::string& name) { return value(name); }))
        evaluate_node(node, graph, values_);
    } catch (const Error&) {
      continue;  // a user's model has any operators
    }
  }
}

std::optional<KnownValues::Form> KnownValues::form(const std::string& name) const {
  if (const Tensor* known = value(name)) return Form{known->type(), known->shape()};
  const auto declared = graph_.declared.find(name);
  if (declared == graph_.declared.end() || graph_.opaque.contains(name)) return std::nullopt;
  return Form{declared->second.type, declared->second.shape};
}

const Tensor* KnownValues::constant(const std::string& name) const {
  return constants_.contains(name) ? value(name) : nullptr;
}

const Tensor* KnownValues::value(const std::string& name) const {
  const auto found = values_.find(name);
  return found == values_.end() ? nullptr : &found->second;
}

}  // namespace opdiff

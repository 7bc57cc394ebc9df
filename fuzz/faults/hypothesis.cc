#include "fuzz/faults/hypothesis.h"

#include <algorithm>

#include "reference_ops/core/collections.h"
#include "reference_ops/interpreter/evaluator.h"
#include "reference_ops/ops/nodes.h"
#include "reference_ops/schema/registry.h"

namespace opdiff {

const Tensor* Site::input(size_t slot) const {
  if (!node.has_input(slot)) return nullptr;
  // Another hypothesis may have put a constant in its place.
  const auto constant = graph.constants.find(node.inputs[slot]);
  return values.contains(node.inputs[slot]) ? &values.at(node.inputs[slot]) : &constant->second;
}

Node* Site::producer() const {
  const auto found = std::ranges::find_if(graph.nodes, [&](const Node& other) {
    return node.has_input(0) && contains(other.outputs, node.inputs[0]);
  });
  return found == graph.nodes.end() ? nullptr : &*found;
}

Node* Site::consumer() const {
  const auto found = std::ranges::find_if(graph.nodes, [&](const Node& other) {
    return node.has_output(0) && contains(other.inputs, node.outputs[0]);
  });
  return found == graph.nodes.end() ? nullptr : &*found;
}

Tensor Site::result_of(Node other, const Tensors& inputs) const {
  Graph alone;
  alone.opset = std::max(graph.opset, operator_named(other.op_type).since);
  NamedTensors named;
  other.inputs.clear();
  other.outputs = {"result"};
  for (const Tensor& tensor : inputs)
    named.emplace(other.inputs.emplace_back(std::to_string(other.inputs.size())), tensor);
  return results_of(other, alone, named).at(0);
}

bool Site::replace(size_t slot, Tensor value) const {
  if (const Tensor* present = input(slot); present && *present == value) return false;
  node.inputs.resize(std::max(node.inputs.size(), slot + 1));
  const auto declared = graph.declared.find(node.inputs[slot]);
  node.inputs[slot] = fmt::format("hypothesis constant {}", graph.constants.size());
  if (declared != graph.declared.end()) graph.declared.emplace(node.inputs[slot], declared->second);
  graph.constants.emplace(node.inputs[slot], std::move(value));
  return true;
}

bool Site::drop(size_t slot) const {
  if (!node.has_input(slot)) return false;
  node.inputs[slot].clear();
  return true;
}

bool Site::set(const std::string& attribute, Attribute value) const {
  const auto present = node.attributes.find(attribute);
  if (present != node.attributes.end() && present->second == value) return false;
  node.attributes.insert_or_assign(attribute, std::move(value));
  return true;
}

void bypass(Node& node) { node = identity_node(node.inputs.at(0), node.outputs); }

void add_to_group(Hypotheses& hypotheses, FaultGroup group, Hypotheses more) {
  for (FaultHypothesis& hypothesis : more) hypothesis.group = group;
  append(hypotheses, std::move(more));
}

}  // namespace opdiff

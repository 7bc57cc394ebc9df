#include "harness/judge/variants/variant.h"

#include <algorithm>

#include "reference_ops/core/collections.h"
#include "reference_ops/ops/resize/readings.h"

namespace opdiff {

const Tensor* Site::input(size_t slot) const {
  if (!node.has_input(slot)) return nullptr;
  // Another variant may have put a constant in its place.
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

bool Site::replace(size_t slot, Tensor value) const {
  if (const Tensor* present = input(slot); present && *present == value) return false;
  node.inputs.resize(std::max(node.inputs.size(), slot + 1));
  const auto declared = graph.declared.find(node.inputs[slot]);
  node.inputs[slot] = fmt::format("variant constant {}", graph.constants.size());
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

void bypass(Node& node) { node = {"Identity", {node.inputs.at(0)}, node.outputs}; }

const Hypotheses& all_hypotheses() {
  static const Hypotheses hypotheses = [] {
    Hypotheses all = reading_hypotheses(true);
    append(all, resize_hypotheses());
    // An axis that is copied explains more than any one of the attributes that it loses.
    Hypotheses readings = reading_hypotheses(false);
    const auto others = std::stable_partition(
        readings.begin(), readings.end(), [](const FaultHypothesis& hypothesis) {
          return hypothesis.readings.has(kUnitScaleIsCopied) ||
                 hypothesis.readings.has(kSameLengthIsCopied);
        });
    all.insert(all.end(), readings.begin(), others);
    for (const auto part :
         {attribute_hypotheses, recurrent_hypotheses, activation_hypotheses, tflite_hypotheses})
      append(all, part());
    all.insert(all.end(), others, readings.end());
    for (const auto part :
         {graph_hypotheses, movement_hypotheses, profile_hypotheses, precision_hypotheses}) {
      append(all, part());
    }
    return all;
  }();
  return hypotheses;
}

}  // namespace opdiff

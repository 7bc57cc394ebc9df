#include "harness/judge/narrow.h"

#include "reference_ops/core/gather.h"
#include "reference_ops/interpreter/evaluator.h"
#include "reference_ops/ops/recurrent/recurrence.h"

namespace opdiff {
namespace {

constexpr int64_t kWide = 128;
constexpr int64_t kNarrow = 8;

std::optional<Trial> narrowed_line(const Spec& spec) {
  Spec narrow = spec;
  for (Stage& stage : narrow.stages) {
    for (const char* key : {"hidden", "input"}) {
      if (stage.integer(key) >= kWide) stage.set(key, kNarrow);
    }
  }
  return narrow == spec ? std::nullopt : Trial::of_valid(narrow);
}

// The first few of each block of `width` along the axis.
Tensor first_of_each(const Tensor& tensor, int64_t axis, int64_t width) {
  Ints picks = iota(tensor.shape()[axis]);
  std::erase_if(picks, [&](int64_t i) { return i % width >= kNarrow; });
  return gather_along(tensor, axis, picks);
}

Tensor narrowed_operand(size_t slot, Tensor value, int64_t hidden) {
  if (slot == kSequenceLens) return value;
  if (value.rank() == 3) value = first_of_each(value, 2, value.shape()[2]);
  return slot == kW || slot == kR || slot == kB || slot == kP ? first_of_each(value, 1, hidden)
                                                              : value;
}

// Each wide node stands alone in the copy, with the values that reach it in the first call.
std::optional<Trial> narrowed_model(const Trial& trial) {
  const Graph& graph = trial.graph();
  NamedTensors values = bind_inputs(graph, trial.built.test.calls[0]);
  Case narrow{{graph.opset, {}, {}, {}, {}}, {{}}};
  for (Node node : graph.nodes) {
    evaluate_node(node, graph, values);
    if (!cell_of(node.op_type)) continue;
    const int64_t hidden = values.at(node.inputs[kR]).shape()[2];
    if (std::max(hidden, values.at(node.inputs[kX]).shape()[2]) < kWide) continue;
    const ElementType type = values.at(node.inputs[kX]).type();
    for (size_t slot = 0; slot < node.inputs.size(); ++slot) {
      if (!node.has_input(slot)) continue;
      const Tensor value = narrowed_operand(slot, values.at(node.inputs[slot]), hidden);
      const bool is_constant = graph.constants.contains(node.inputs[slot]);
      node.inputs[slot] =
          fmt::format("{}_{}", recurrent_input_name(slot), narrow.graph.nodes.size());
      (is_constant ? narrow.graph.constants : narrow.calls[0]).emplace(node.inputs[slot], value);
      if (!is_constant) narrow.graph.inputs.push_back(Port::like(node.inputs[slot], value));
    }
    for (size_t slot = 0; slot < node.outputs.size(); ++slot) {
      if (node.has_output(slot))
        narrow.graph.outputs.push_back(
            {node.outputs[slot], type, std::vector<Dimension>(slot == 0 ? 4 : 3)});
    }
    node.attributes.insert_or_assign("hidden_size", std::min(hidden, kNarrow));
    narrow.graph.nodes.push_back(std::move(node));
  }
  if (narrow.graph.nodes.empty()) return std::nullopt;
  return Trial::of(std::move(narrow), trial.title);
}

}  // namespace

std::optional<Trial> narrowed_copy(const Trial& trial) {
  return trial.spec ? narrowed_line(*trial.spec) : narrowed_model(trial);
}

}  // namespace opdiff

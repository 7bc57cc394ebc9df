#include "fuzz/ops/recurrent/layers.h"

#include "fuzz/case/line.h"
#include "fuzz/shrink/vary.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/core/gather.h"
#include "reference_ops/interpreter/evaluator.h"
#include "reference_ops/ops/recurrent/recurrence.h"
#include "reference_ops/ops/recurrent/tflite/lstm_layer.h"

namespace opdiff {
namespace {

// The first few of each block of `width` along the axis.
Tensor first_of_each(const Tensor& tensor, int64_t axis, int64_t width) {
  Ints picks = iota(tensor.shape()[axis]);
  std::erase_if(picks, [&](int64_t i) { return i % width >= kNarrowLayer; });
  return gather_along(tensor, axis, picks);
}

Tensor narrowed_operand(size_t slot, Tensor value, int64_t hidden) {
  if (slot == kSequenceLens) return value;
  if (value.rank() == 3) value = first_of_each(value, 2, value.shape()[2]);
  return slot == kW || slot == kR || slot == kB || slot == kP ? first_of_each(value, 1, hidden)
                                                              : value;
}

}  // namespace

std::optional<Case> with_steps_exposed(const Case& test) {
  Case twin{test.graph, test.calls, "", test.line};
  Graph& graph = twin.graph;
  NamedTensors values = bind_inputs(graph, twin.calls.at(0));
  for (Node& node : graph.nodes) {
    evaluate_node(node, graph, values);
    const bool is_tflite_lstm = contains(tfl::kLstmOps, node.op_type);
    if ((!cell_of(node.op_type) && !is_tflite_lstm) || node.outputs.empty()) continue;
    if (!node.has_output(0)) node.outputs[0] = fmt::format("Y_exposed{}", graph.outputs.size());
    if (graph.opset < 7) node.attributes.insert_or_assign("output_sequence", int64_t{1});
    if (std::ranges::find(graph.outputs, node.outputs[0], &Port::name) != graph.outputs.end())
      continue;
    graph.outputs.push_back(
        is_tflite_lstm
            ? graph.declaration(node.outputs[0]).as_port(node.outputs[0])
            : Port{node.outputs[0], values.at(node.inputs[kX]).type(), std::vector<Dimension>(4)});
  }
  if (graph.outputs.size() == test.graph.outputs.size()) return std::nullopt;
  return twin;
}

std::optional<Case> narrow_layers_of(const Case& test) {
  const Graph& graph = test.graph;
  NamedTensors values = bind_inputs(graph, test.calls[0]);
  Case narrow{{graph.opset, {}, {}, {}, {}}, {{}}};
  for (Node node : graph.nodes) {
    evaluate_node(node, graph, values);
    if (!cell_of(node.op_type)) continue;
    const int64_t hidden = values.at(node.inputs[kR]).shape()[2];
    if (std::max(hidden, values.at(node.inputs[kX]).shape()[2]) < kWideLayer) continue;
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
    node.attributes.insert_or_assign("hidden_size", std::min(hidden, kNarrowLayer));
    narrow.graph.nodes.push_back(std::move(node));
  }
  if (narrow.graph.nodes.empty()) return std::nullopt;
  return narrow;
}

std::optional<Spec> small_layer(std::string_view family, Format format) {
  if (!is_one_of(family, {"lstm", "gru", "rnn"})) return std::nullopt;
  return parse_line(fmt::format("{}{} t=3 input=4 hidden=4 bias=1",
                                format == Format::kTflite ? kTflitePrefix : "", family));
}

}  // namespace opdiff

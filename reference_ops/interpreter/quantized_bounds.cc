#include "reference_ops/interpreter/quantized_bounds.h"

#include "reference_ops/core/wiring.h"
#include "reference_ops/ops/quantize/quantize.h"
#include "reference_ops/schema/registry.h"

namespace opdiff {
namespace {

// A copy is exact on an NPU only if its result keeps its input's scale. Concat, for one, rescales.
bool computes(const Node& node) {
  if (is_quantize_node(node) || is_dequantize_node(node)) return false;
  return node_kind(node) != OperatorKind::kCopy || !operator_named(node.op_type).keeps_quantization;
}

}  // namespace

QuantizedAllowance::QuantizedAllowance(const Graph& graph, const Precision& precision)
    : declared_(precision), outputs_(graph.outputs) {
  if (!precision.quantized) return;
  for (const Node& node : graph.nodes) {
    if (!(is_quantize_node(node) || is_dequantize_node(node)) || !node.has_input(1) ||
        !node.has_output(0))
      continue;
    converted_[node.inputs[0]] = node.outputs[0];
    const auto scale = graph.constants.find(node.inputs[1]);
    if (!is_quantize_node(node) || scale == graph.constants.end()) continue;
    double& step = steps_[node.inputs[0]];
    for (const double each : scale->second.reals()) step = std::max(step, each);
  }
}

const Precision& QuantizedAllowance::precision_of(const Node& node) const {
  const bool gives_output = is_dequantize_node(node) && has_port(outputs_, node.outputs.at(0));
  return converted_.empty() || computes(node) || gives_output ? declared_ : plain_;
}

std::vector<double> QuantizedAllowance::steps_of(const Node& node) const {
  std::vector<double> steps;
  if (steps_.empty() || !computes(node)) return steps;
  for (const std::string& name : node.outputs)
    steps.push_back(steps_.contains(name) ? steps_.at(name) : 0);
  return steps;
}

std::string QuantizedAllowance::dequantized(const std::string& name) const {
  if (!steps_.contains(name)) return name;
  const auto back = converted_.find(converted_.at(name));
  return back == converted_.end() ? name : back->second;
}

}  // namespace opdiff

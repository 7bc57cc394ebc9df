#include "reference_ops/evaluator.h"

#include <set>

#include "reference_ops/core/text.h"
#include "reference_ops/registry.h"

namespace opdiff {
namespace {

void check_node(const Node& node, int opset, std::set<std::string_view>& defined) {
  operator_for(node, opset);
  for (const std::string& name : node.inputs) {
    OPDIFF_REQUIRE(name.empty() || defined.contains(name),
                   "it reads '{}', which no input, constant or earlier node gives", name);
  }
  for (const std::string& name : node.outputs) {
    OPDIFF_REQUIRE(name.empty() || defined.insert(name).second,
                   "it writes '{}', which already has a producer", name);
  }
}

std::string input_names(const Graph& graph) {
  Strings names;
  for (const Port& port : graph.inputs) {
    if (!graph.constants.contains(port.name)) names.push_back(port.name + " " + port.describe());
  }
  return names.empty() ? "none" : join(names, ", ");
}

}  // namespace

std::string describe(const Node& node) {
  if (!node.name.empty()) return fmt::format("node '{}' ({})", node.name, node.op_type);
  for (const std::string& output : node.outputs) {
    if (!output.empty()) return fmt::format("the {} node that gives '{}'", node.op_type, output);
  }
  return fmt::format("an unnamed {} node", node.op_type);
}

void check_graph(const Graph& graph) {
  OPDIFF_REQUIRE(graph.opset >= 1 && graph.opset <= kNewestOpset,
                 "the opset must lie in [1, {}], but is {}", kNewestOpset, graph.opset);
  std::set<std::string_view> defined;
  for (const Port& port : graph.inputs) {
    OPDIFF_REQUIRE(defined.insert(port.name).second, "two inputs are named '{}'", port.name);
  }
  for (const auto& constant : graph.constants) defined.insert(constant.first);
  for (const Node& node : graph.nodes) {
    within(describe(node), [&] { check_node(node, graph.opset, defined); });
  }
  for (const Port& port : graph.outputs) {
    OPDIFF_REQUIRE(defined.contains(port.name), "nothing gives the output '{}'", port.name);
  }
}

NamedTensors bind_inputs(const Graph& graph, const NamedTensors& inputs) {
  NamedTensors values = graph.constants;
  for (const auto& [name, tensor] : inputs) {
    const auto port = std::ranges::find(graph.inputs, name, &Port::name);
    OPDIFF_REQUIRE(port != graph.inputs.end(), "the model has no input '{}'; its inputs are: {}",
                   name, input_names(graph));
    OPDIFF_REQUIRE(port->accepts(tensor), "input '{}' must be {}, but is {}", name,
                   port->describe(), tensor.describe());
    values.insert_or_assign(name, tensor);
  }
  for (const Port& port : graph.inputs) {
    OPDIFF_REQUIRE(values.contains(port.name), "input '{}' is missing; the model's inputs are: {}",
                   port.name, input_names(graph));
  }
  return values;
}

void evaluate_node(const Node& node, int opset, NamedTensors& values,
                   const EvaluationOptions& options) {
  Invocation call{node, opset, options, {}};
  for (const std::string& name : node.inputs) {
    call.inputs.push_back(name.empty() ? nullptr : &values.at(name));
  }
  Tensors results =
      within(describe(node), [&] { return operator_for(node, opset).evaluate(call); });
  for (size_t slot = 0; slot < node.outputs.size(); ++slot) {
    if (node.has_output(slot)) values.emplace(node.outputs[slot], std::move(results.at(slot)));
  }
}

Tensors evaluate(const Graph& graph, const NamedTensors& inputs, const EvaluationOptions& options) {
  check_graph(graph);
  NamedTensors values = bind_inputs(graph, inputs);
  for (const Node& node : graph.nodes) evaluate_node(node, graph.opset, values, options);
  Tensors outputs;
  for (const Port& port : graph.outputs) {
    outputs.push_back(values.at(port.name));
    OPDIFF_REQUIRE(!port.has_type || outputs.back().type() == port.type,
                   "output '{}' is declared as {}, but is {}", port.name, name_of(port.type),
                   name_of(outputs.back().type()));
  }
  return outputs;
}

}  // namespace opdiff

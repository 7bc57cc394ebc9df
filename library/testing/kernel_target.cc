#include "library/testing/kernel_target.h"

#include "library/bridge/bridge.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/interpreter/evaluator.h"
#include "reference_ops/schema/registry.h"
#include "targets/platform/crash_message.h"

namespace opdiff {
namespace {

constexpr std::byte kGarbage{0xa5};

Operation operation_of(const Node& node, const Graph& graph, const NamedTensors& values) {
  Operation operation{node.op_type};
  operation.opset = graph.opset;
  for (const std::string& name : node.inputs) {
    operation.inputs.push_back(
        name.empty() ? std::nullopt : std::optional(array_of(values.at(name), graph, name)));
  }
  for (const auto& attribute : node.attributes) {
    if (is_one_of(attribute.first, {"intermediates", "scratch"})) continue;
    std::visit(
        [&]<class T>(const T& value) {
          if constexpr (std::is_constructible_v<AttributeValue, T>)
            operation.attributes.emplace(attribute.first, value);
        },
        attribute.second);
  }
  for (const std::string& name : node.get<Strings>("intermediates", {})) {
    operation.intermediates.push_back(
        array_of(Tensor(graph.declaration(name).type, {0}), graph, name));
  }
  return operation;
}

}  // namespace

KernelTarget::KernelTarget(std::string type, const Kernel& kernel, const KernelOptions& options)
    : type_(std::move(type)),
      kernel_(kernel),
      options_(options),
      profile_(chosen_profile(options.profile)) {
  operator_for({type_, {}, {}}, kNewestOpset);
  OPDIFF_REQUIRE(kernel, "the kernel is empty");
  OPDIFF_REQUIRE(!options.types.empty(), "the options must have at least one type");
}

bool KernelTarget::takes(const Graph& graph) const {
  const auto has_data = [&](const Port& port) {
    return contains(options_.types, static_cast<DataType>(port.type));
  };
  // An integer TFLite model may take floats and convert them first. Its type is then the result's.
  const bool is_wrapped = graph.format == Format::kTflite && !graph.nodes.empty() &&
                          node_kind(graph.nodes[0]) == OperatorKind::kConvert;
  return (graph.format == Format::kTflite || graph.opset >= options_.oldest_opset) &&
         std::ranges::count(graph.nodes, type_, &Node::op_type) > 0 &&
         has_data(is_wrapped ? graph.declaration(graph.nodes[0].outputs[0]).as_port("")
                             : graph.inputs.at(0));
}

Execution KernelTarget::execute(const Case& test, Seconds /*timeout*/) {
  const Graph& graph = test.graph;
  const bool is_concerned = std::ranges::count(graph.nodes, type_, &Node::op_type) > 0;
  if (is_concerned && !takes(graph))
    return {{},
            Failure{Failure::Kind::kRefused, "load", "the options leave out this type or opset"}};
  const CrashMessage crash_message(
      fmt::format("opdiff: the kernel crashed on the case '{}'\n", test.line));
  Execution execution;
  NamedTensors before;
  try {
    for (const NamedTensors& inputs : test.calls) {
      NamedTensors values = bind_inputs(graph, inputs, before.empty() ? nullptr : &before);
      for (const Node& node : graph.nodes) {
        node.op_type == type_ ? run_kernel(node, graph, values)
                              : evaluate_node(node, graph, values, {{}, false, profile_});
      }
      Tensors& outputs = execution.outputs.emplace_back();
      for (const Port& port : graph.outputs) outputs.push_back(values.at(port.name));
      before = std::move(values);
    }
  } catch (const std::exception& error) {
    execution.failure = Failure{Failure::Kind::kRefused, "run", error.what()};
  }
  return execution;
}

void KernelTarget::run_kernel(const Node& node, const Graph& graph, NamedTensors& values) const {
  Operation operation = operation_of(node, graph, values);
  for (const Tensor& result : results_of(node, graph, values)) {
    const size_t k = operation.outputs.size();
    std::ranges::fill(
        operation.outputs
            .emplace_back(array_of(result, graph, node.has_output(k) ? node.outputs[k] : ""))
            .bytes,
        kGarbage);
  }
  kernel_(operation);
  for (size_t k = 0; k < node.outputs.size(); ++k) {
    if (!node.has_output(k)) continue;
    // A missing or inconsistent array is a wrong result, and no refusal.
    try {
      values.emplace(node.outputs[k],
                     k < operation.outputs.size() ? tensor_of(operation.outputs[k]) : Tensor());
    } catch (const Error&) {
      values.emplace(node.outputs[k], Tensor());
    }
  }
}

}  // namespace opdiff

#include "harness/model/inner.h"

#include "reference_ops/core/collections.h"
#include "reference_ops/core/gather.h"
#include "reference_ops/ops/properties.h"

namespace opdiff {
namespace {

// One input of a subgraph: a value of the outer graph by its name, or one that the operator makes.
struct Argument {
  std::string name{};
  std::optional<Tensor> value{};
};

Tensor first_slice(const Tensor& sequence, int64_t axis) {
  axis = resolve_axis(axis, sequence.rank(), "scan_input_axes");
  OPDIFF_REQUIRE(sequence.shape()[axis] > 0, "its sequence is empty");
  Shape shape = sequence.shape();
  shape.erase(shape.begin() + axis);
  return gather_along(sequence, axis, {0}).reshaped(shape);
}

// What each control-flow operator passes to its subgraph the first time. Throws if it is unknown.
std::vector<Argument> arguments_of(const Node& node, const std::string& attribute,
                                   const Values& values, InnerModel& inner) {
  std::vector<Argument> arguments;
  for (const std::string& name : node.inputs) {
    if (!name.empty() || node.op_type == "Loop") arguments.push_back({name});
  }
  if (has_property(node, OpProperty::kConditional)) {
    const Tensor* condition = values.find(node.inputs.at(0));
    OPDIFF_REQUIRE(condition && condition->size() == 1, "its condition is unknown");
    inner.runs = (condition->bits_at(0) != 0) == (attribute == "then_branch");
    arguments.erase(arguments.begin());
  } else if (node.op_type == "Loop" && arguments.size() >= 2) {
    arguments[0] = {"", Tensor(ElementType::kInt64, {})};
    arguments[1] = {"", Tensor::from_ints(ElementType::kBool, {}, {1})};
  } else if (node.op_type == "Scan") {
    const int64_t count =
        std::clamp<int64_t>(node.required<int64_t>("num_scan_inputs"), 0, std::ssize(arguments));
    Ints axes = node.get<Ints>("scan_input_axes", {});
    axes.resize(count);
    for (int64_t k = 0; k < count; ++k) {
      Argument& argument = arguments[arguments.size() - count + k];
      if (const Tensor* sequence = values.find(argument.name))
        argument = {"", first_slice(*sequence, axes[k])};
    }
  }
  for (const std::string& name :
       attribute.empty() ? Strings{} : outer_reads_of(*node.required<Subgraph>(attribute)))
    arguments.push_back({name});
  return arguments;
}

void bind_arguments(InnerModel& inner, const std::vector<Argument>& arguments, const Values& values,
                    bool loops) {
  const std::vector<Port> ports = std::exchange(inner.graph.inputs, {});
  OPDIFF_REQUIRE(ports.size() == arguments.size(),
                 "opdiff does not know what the operator passes to it");
  for (size_t k = 0; k < ports.size(); ++k) {
    const Argument& argument = arguments[k];
    const Tensor* value = argument.value ? &*argument.value : values.find(argument.name);
    if (!value) fail("no host could compute its inputs");
    // What a loop carries changes, even if it starts as a constant.
    if (values.is_fixed(argument.name) && (!loops || argument.name == ports[k].name) &&
        inner.graph.format == Format::kOnnx) {
      inner.graph.constants.emplace(ports[k].name, *value);
    } else {
      inner.graph.inputs.push_back(Port::like(ports[k].name, *value));
      inner.inputs.emplace(ports[k].name, *value);
    }
    inner.graph.opaque.erase(ports[k].name);
  }
}

}  // namespace

std::vector<InnerModel> inner_models(const Node& node, Values& values) {
  Strings attributes(node.calls_function ? 1 : 0);
  for (const auto& [name, value] : node.attributes) {
    if (!node.calls_function && std::holds_alternative<Subgraph>(value)) attributes.push_back(name);
  }
  std::vector<InnerModel> models;
  for (const std::string& attribute : attributes) {
    std::unique_ptr<ModelSource> source = values.source().inner(node, attribute);
    Graph graph = source->graph();
    InnerModel& inner = models.emplace_back(InnerModel{attribute.empty() ? "function" : attribute,
                                                       std::move(source), std::move(graph)});
    values.capture(reads_of(node));
    try {
      bind_arguments(inner, arguments_of(node, attribute, values, inner), values,
                     !attribute.empty());
    } catch (const Error& error) {
      inner.why_not = error.what();
    }
  }
  return models;
}

bool can_compute(const ModelSource& source, const Graph& graph, const NamedTensors& inputs,
                 const std::vector<Runner>& hosts) {
  try {
    Values values(source, graph, inputs, hosts);
    Strings outputs;
    for (const Port& port : graph.outputs) outputs.push_back(port.name);
    values.capture(outputs);
    return std::ranges::all_of(outputs, [&](const std::string& name) {
      return values.find(name) && !values.is_made_up(name);
    });
  } catch (const Error&) {
    return false;
  }
}

}  // namespace opdiff

#include "harness/cli/inputs.h"

#include "reference_ops/core/text.h"
#include "targets/limits.h"
#include "targets/onnx/test_layout.h"

namespace opdiff {
namespace {

// Names and paths may both hold '=', so the model's own names decide where to split.
std::pair<const Port*, std::string> port_and_file(const std::string& argument, const Graph& graph) {
  const Port* best = nullptr;
  size_t length = 0;
  for (const Port& port : graph.inputs) {
    for (const std::string& name : {port.name, port.alias}) {
      if (name.size() <= length || !argument.starts_with(name + "=")) continue;
      best = &port;
      length = name.size();
    }
  }
  Strings names;
  for (const Port& port : required_inputs(graph)) names.push_back(port.title());
  OPDIFF_REQUIRE(best, "--input {} must be NAME=FILE, with one of the model's inputs: {}", argument,
                 join(names, ", "));
  return {best, argument.substr(length + 1)};
}

}  // namespace

NamedTensors read_inputs(const Strings& arguments, const Graph& graph) {
  NamedTensors inputs;
  for (const std::string& argument : arguments) {
    const auto [port, file] = port_and_file(argument, graph);
    OPDIFF_REQUIRE(!inputs.contains(port->name), "input {} is given twice", port->title());
    inputs.emplace(port->name, read_tensor_file(file, *port));
  }
  return inputs;
}

ModelInputs model_inputs(const Graph& graph, const Strings& files, const Strings& shapes) {
  ShapeChoices choices;
  for (const std::string& argument : shapes) {
    within("--shape " + argument, [&] {
      const size_t equals = argument.rfind('=');
      OPDIFF_REQUIRE(equals != std::string::npos && equals > 0,
                     "it must look like x=1,3,64,64 or batch=2");
      std::string lengths = argument.substr(equals + 1);
      std::ranges::replace(lengths, 'x', ',');
      Shape shape;
      for (const std::string& length : split(lengths, ','))
        shape.push_back(parse_int(trimmed(length)));
      element_count(shape);
      OPDIFF_REQUIRE(choices.emplace(argument.substr(0, equals), shape).second,
                     "that name is given twice");
    });
  }
  ModelInputs inputs = complete_inputs(graph, read_inputs(files, graph), choices);
  check_growth(graph, inputs.tensors);
  return inputs;
}

}  // namespace opdiff

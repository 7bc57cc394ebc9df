#include <algorithm>

#include "harness/cli/commands.h"
#include "harness/report/json.h"
#include "harness/report/terminal.h"
#include "reference_ops/evaluator.h"
#include "targets/npy.h"
#include "targets/onnx/model.h"
#include "targets/onnx/tensor_proto.h"
#include "targets/onnx/test_layout.h"

namespace opdiff {
namespace {

// Names and paths may both hold '=', so the model's own names decide where to split.
const Port& port_named_by(const std::string& argument, const Graph& graph) {
  const Port* best = nullptr;
  Strings names;
  for (const Port& port : graph.inputs) {
    if (argument.starts_with(port.name + "=") && (!best || port.name.size() > best->name.size()))
      best = &port;
  }
  for (const Port& port : required_inputs(graph)) names.push_back(port.name);
  if (!best)
    fail("--input {} must be NAME=FILE, with one of the model's inputs: {}", argument,
         join(names, ", "));
  return *best;
}

NamedTensors read_inputs(const Strings& arguments, const Graph& graph) {
  NamedTensors inputs;
  for (const std::string& argument : arguments) {
    const Port& port = port_named_by(argument, graph);
    OPDIFF_REQUIRE(!inputs.contains(port.name), "input {} is given twice", port.name);
    inputs.emplace(port.name, read_tensor_file(argument.substr(port.name.size() + 1), port));
  }
  return inputs;
}

}  // namespace

int eval_command(const EvalOptions& options) {
  const Graph graph = read_onnx_file(options.model).graph;
  within(options.model, [&] { check_graph(graph); });
  const NamedTensors inputs = read_inputs(options.inputs, graph);
  const Readings readings =
      options.profile == "spec" ? Readings{} : Readings{}.with(Reading::kFractionalAlignCorners);
  const Tensors outputs =
      within(options.model, [&] { return evaluate(graph, inputs, {readings}); });

  Json listed = Json::array();
  for (size_t k = 0; k < outputs.size(); ++k) {
    const std::string& name = graph.outputs[k].name;
    const Path path = Path(options.folder) / fmt::format("output_{}.{}", k, options.format);
    write_file(path, options.format == "npy" ? write_npy(outputs[k])
                                             : write_tensor_proto(outputs[k], name));
    listed.push_back({{"name", name},
                      {"type", name_of(outputs[k].type())},
                      {"shape", outputs[k].shape()},
                      {"path", path.string()}});
    if (!options.json)
      fmt::print("{}\n",
                 printable(fmt::format("{}: {} {}", path.string(), name, outputs[k].describe())));
  }
  if (options.json) fmt::print("{}", json_text({{"outputs", listed}}));
  return 0;
}

}  // namespace opdiff

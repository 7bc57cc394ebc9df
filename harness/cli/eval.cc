#include <algorithm>

#include "harness/cli/commands.h"
#include "harness/report/json.h"
#include "harness/report/terminal.h"
#include "reference_ops/evaluator.h"
#include "targets/model_file.h"
#include "targets/npy.h"
#include "targets/onnx/tensor_proto.h"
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

NamedTensors read_inputs(const Strings& arguments, const Graph& graph) {
  NamedTensors inputs;
  for (const std::string& argument : arguments) {
    const auto [port, file] = port_and_file(argument, graph);
    OPDIFF_REQUIRE(!inputs.contains(port->name), "input {} is given twice", port->title());
    inputs.emplace(port->name, read_tensor_file(file, *port));
  }
  return inputs;
}

EvaluationOptions options_for(const std::string& profile, Format format) {
  const EvaluationOptions options{
      profile == "onnx-reference" ? Readings{}.with(Reading::kFractionalAlignCorners) : Readings{},
      false, profile_named(profile)};
  OPDIFF_REQUIRE(profile == "spec" || options.profile.has_value() == (format == Format::kTflite),
                 "--profile {} does not apply to a model in {}", profile, title_of(format));
  return options;
}

}  // namespace

int eval_command(const EvalOptions& options) {
  const Graph graph = read_model_file(options.model).graph;
  within(options.model, [&] { check_graph(graph); });
  const NamedTensors inputs = read_inputs(options.inputs, graph);
  const EvaluationOptions evaluation = options_for(options.profile, graph.format);
  const Tensors outputs =
      within(options.model, [&] { return evaluate(graph, inputs, evaluation); });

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
    if (!graph.outputs[k].alias.empty()) listed.back()["signature_name"] = graph.outputs[k].alias;
    if (!options.json)
      fmt::print("{}\n", printable(fmt::format("{}: {} {}", path.string(), graph.outputs[k].title(),
                                               outputs[k].describe())));
  }
  if (options.json) fmt::print("{}", json_text({{"outputs", listed}}));
  return 0;
}

}  // namespace opdiff

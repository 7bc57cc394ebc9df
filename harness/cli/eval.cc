#include <algorithm>

#include "harness/cli/commands.h"
#include "harness/cli/inputs.h"
#include "harness/report/json.h"
#include "harness/report/terminal.h"
#include "reference_ops/interpreter/evaluator.h"
#include "targets/formats/model_file.h"
#include "targets/formats/npy.h"
#include "targets/formats/onnx/tensor_proto.h"

namespace opdiff {
namespace {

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
  const Graph graph = read_model_file(options.model, {options.signature, false}).graph;
  within(options.model, [&] { check_graph(graph); });
  const NamedTensors inputs = read_inputs(options.inputs, graph);
  const EvaluationOptions evaluation = options_for(options.profile, graph.format);
  const Tensors outputs =
      within(options.model, [&] { return evaluate(graph, inputs, evaluation); });

  const auto path_of = [&](size_t k) {
    return Path(options.folder) / fmt::format("output_{}.{}", k, options.format);
  };
  Json listed = Json::array();
  for (size_t k = 0; k < outputs.size(); ++k) {
    const std::string& name = graph.outputs[k].name;
    const Path path = path_of(k);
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
  // Those of an earlier model with more outputs would pass for this one's.
  for (size_t k = outputs.size(); std::filesystem::remove(path_of(k));) ++k;
  if (options.json) fmt::print("{}", json_text({{"outputs", listed}}));
  return 0;
}

}  // namespace opdiff

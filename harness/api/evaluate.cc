#include "harness/api/evaluate.h"

#include "harness/api/inputs.h"
#include "reference_ops/core/threads.h"
#include "reference_ops/interpreter/evaluator.h"
#include "reference_ops/ops/resize/readings.h"
#include "targets/formats/model_file.h"
#include "targets/formats/model_source.h"
#include "targets/formats/npy.h"
#include "targets/formats/onnx/tensor_proto.h"
#include "targets/formats/onnx/test_layout.h"

namespace opdiff::api {
namespace {

EvaluationOptions options_for(const std::string& profile, Format format) {
  EvaluationOptions options{
      profile == "onnx-reference" ? Readings{}.with(kFractionalAlignCorners) : Readings{}, false,
      profile_named(profile)};
  OPDIFF_REQUIRE(profile == "spec" || options.profile.has_value() == (format == Format::kTflite),
                 "--profile {} does not apply to a model in {}", profile, title_of(format));
  return options;
}

void save_outputs(EvalReport& report, const Path& folder, const std::string& format) {
  const auto path_of = [&](size_t k) { return folder / fmt::format("output_{}.{}", k, format); };
  for (size_t k = 0; k < report.values.size(); ++k) {
    const Tensor& value = report.values[k];
    write_file(path_of(k), format == "npy" ? write_npy(value)
                                           : write_tensor_proto(value, report.ports[k].name));
    report.files.push_back(path_of(k).string());
  }
  // Files left by an earlier model with more outputs would be taken for this one's.
  for (size_t k = report.values.size(); std::filesystem::remove(path_of(k));) ++k;
}

}  // namespace

EvalReport evaluate(const EvalOptions& options) {
  set_reference_threads(options.threads);
  const Graph graph = read_model_file(options.model, {options.signature, false}).graph;
  within(options.model, [&] { check_graph(graph); });
  const NamedTensors inputs = read_inputs(options.inputs, graph);
  const EvaluationOptions evaluation = options_for(options.profile, graph.format);
  EvalReport report{graph.outputs, within(options.model, [&] {
                      return opdiff::evaluate(graph, inputs, evaluation);
                    })};
  if (options.folder) save_outputs(report, *options.folder, options.format);
  return report;
}

ModelDescription describe_model(const EvalOptions& options) {
  ModelDescription description;
  try {
    description.graph = read_model_file(options.model, {options.signature, false}).graph;
    check_graph(description.graph);
  } catch (const Error& error) {
    description.refusal = error.what();
    // This reader takes any valid model, with strings and sequences too.
    const std::unique_ptr<ModelSource> source = open_model(options.model);
    description.graph = options.signature.empty()
                            ? source->graph()
                            : source->of_signature(options.signature)->graph();
  }
  description.graph.inputs = required_inputs(description.graph);
  return description;
}

}  // namespace opdiff::api

#include "harness/api/expected_outputs.h"

#include "harness/api/inputs.h"
#include "reference_ops/core/text.h"
#include "targets/formats/model_file.h"
#include "targets/formats/onnx/test_layout.h"

namespace opdiff::api {

ExpectedOutputs read_expected_outputs(const Strings& arguments, const ModelEntry& entry) {
  OPDIFF_REQUIRE(arguments.empty() || entry.generated_inputs.empty(),
                 "--expect needs every input that the framework had, but these are not given: {}",
                 join(entry.generated_inputs, ", "));
  const std::vector<Port>& ports = entry.source->graph().outputs;
  Strings titles;
  for (const Port& port : ports) titles.push_back(port.title());
  ExpectedOutputs expected;
  for (const std::string& argument : arguments) {
    const auto [port, file] = port_and_file(argument, ports);
    OPDIFF_REQUIRE(port, "--expect {} must be NAME=FILE with one of the model's outputs: {}",
                   argument, join(titles, ", "));
    expected[port - ports.data()].push_back(read_tensor_file(file, *port));
  }
  for (const auto& [output, values] : expected) {
    OPDIFF_REQUIRE(values.size() == entry.calls.size(),
                   "--expect must give '{}' once for each call, but gives it {} for {}",
                   titles[output], counted(std::ssize(values), "time"),
                   counted(std::ssize(entry.calls), "call"));
  }
  return expected;
}

void judge_export(const ExpectedOutputs& expected, const ModelOptions& options,
                  const ModelSession& session, CheckReport& report) {
  if (expected.empty()) return;
  const ModelEntry& entry = session.entries[0];
  const Case model{entry.source->graph(), entry.calls, entry.source->bytes()};
  // Unlike the entry's graph, this one has the bodies of functions in place of their calls.
  const auto read_graph = [&] {
    return read_model_file(model_file_at(options.model), {options.signature, false}).graph;
  };
  const TargetSession target_session = session.target_session();
  const SourceJob job{model,
                      read_graph,
                      expected,
                      target_session,
                      session.hosts()[0],
                      !report.model_check->failure,
                      report.verdict.findings_by_outcome.contains(Outcome::kDisputed)};
  report.source_outputs = compare_with_source(job);
  for (const SourceOutput& output : report.source_outputs) {
    if (output.agrees()) continue;
    const bool fails = output.result == SourceOutput::Result::kDiffers &&
                       report.run.failing.contains(Outcome::kMismatch);
    (fails ? report.verdict.export_fails : report.verdict.export_is_in_doubt) = true;
  }
}

}  // namespace opdiff::api

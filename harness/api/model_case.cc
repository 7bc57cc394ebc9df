#include "harness/api/model_case.h"

#include "harness/api/model_calls.h"
#include "harness/api/model_entries.h"
#include "reference_ops/core/text.h"
#include "reference_ops/interpreter/evaluator.h"
#include "targets/formats/limits.h"
#include "targets/formats/model_file.h"
#include "targets/formats/onnx/test_layout.h"
#include "targets/formats/tflite/model.h"
#include "targets/platform/notes.h"

namespace opdiff::api {

bool has_choices(const CallOptions& options) {
  return chooses_calls(options) || !options.signature.empty();
}

Case case_of_model(const Path& path, const CallOptions& options) {
  const Path file = model_file_at(path);
  if (file != path && !has_choices(options)) return read_test_layout(path).test;
  Case test = read_model_file(file, {options.signature});
  within(path.string(), [&] { check_graph(test.graph); });
  // A runtime starts from the first subgraph, so another signature becomes a file of its own.
  if (test.model_bytes.empty()) test = read_tflite(model_of(test));
  if (file != path && !chooses_calls(options)) test.calls = read_calls(path, test.graph);
  for (const NamedTensors& call : test.calls) check_growth(test.graph, call);
  if (!test.calls.empty()) return test;
  ModelCalls chosen = chosen_calls(test.graph, options);
  test.calls = std::move(chosen.calls);
  if (!chosen.generated.empty()) {
    notify("Note: these inputs are generated{}: {}",
           test.calls.size() > 1 ? fmt::format(", for {} calls", test.calls.size()) : "",
           join(chosen.generated, ", "));
  }
  return test;
}

}  // namespace opdiff::api

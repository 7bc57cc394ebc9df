#include "harness/fix/rewrites/rewrite.h"

#include <gtest/gtest.h>

#include "fuzz/case/line.h"
#include "fuzz/generate/generate.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/interpreter/evaluator.h"
#include "targets/formats/model_file.h"

namespace opdiff {
namespace {

// Forms that a campaign seldom draws.
const Strings kRareForms{
    "transpose shape=2,5,4 perm=1,0,2 then gru hidden=3 h0=1 bias=1 then merge then transpose "
    "perm=1,0,2",
    "tfl.transpose shape=2,5,4 perm=1,0,2 then tfl.lstm hidden=3 time_major=1 then tfl.transpose "
    "perm=1,0,2 calls=2",
    "tfl.lstm t=3 batch=2 input=2 hidden=3 operator=bidirectional merge_outputs=1 calls=2",
    "gru t=2 input=2 hidden=3 layers=3 state=stacked h0=1"};

std::vector<Spec> specs_to_rewrite() {
  std::vector<Spec> specs;
  for (const std::string& line : kRareForms) specs.push_back(parse_line(line));
  for (uint64_t i = 1000; i < 1700; ++i)
    specs.push_back(campaign_case(1, i, {}, {i % 3 == 0 ? Format::kTflite : Format::kOnnx}));
  // A sum with weights of zero spreads NaN, and a computed zero loses its sign.
  std::erase_if(specs, [](const Spec& spec) {
    return spec.common.text("values") == "special" || spec.common.has("dynamic");
  });
  return specs;
}

std::unique_ptr<ModelSource> open_bytes(Format format, const std::string& bytes) {
  return format == Format::kOnnx ? open_onnx(bytes) : open_tflite(bytes);
}

// The edit goes through the file, and the reference computes what comes back.
void expect_same_results(const Trial& original, const ModelSource& source,
                         const GraphEditor::Result& edit, Values& values) {
  Graph fixed = open_bytes(source.graph().format, source.write_whole(edit.graph))->graph();
  // The reference has no resource variables. A test with LiteRT covers their file.
  if (!fixed.opaque.empty()) fixed = edit.graph;
  if (!edit.interface_changes.empty()) {
    NamedTensors inputs;
    for (const Port& port : fixed.inputs) inputs.emplace(port.name, *values.find(port.name));
    const Tensors outputs = evaluate(fixed, inputs);
    for (size_t k = 0; k < outputs.size(); ++k) {
      values.capture({fixed.outputs[k].name});
      EXPECT_TRUE(outputs[k] == *values.find(fixed.outputs[k].name));
    }
    return;
  }
  const Case& test = original.built.test;
  const std::vector<Tensors> calls = evaluate_calls(fixed, test.calls);
  CallBounds allowed({});
  for (size_t call = 0; call < calls.size(); ++call)
    EXPECT_TRUE(admits(allowed.next(test.graph, test.calls[call], calls[call]), calls[call]));
}

TEST(Rewrites, EachKeepsTheReferencesResults) {
  std::vector<int> applied(all_rewrites().size());
  for (const Spec& spec : specs_to_rewrite()) {
    const Trial original = Trial::of(spec);
    if (original.output_elements() > 1500) continue;
    const auto source = open_bytes(spec.format(), model_of(original.built.test));
    const Graph& graph = source->graph();
    Values values(*source, graph, original.built.test.calls[0], {});
    int64_t serial = 0;
    for (int64_t place = 0; place < std::min<int64_t>(std::ssize(graph.nodes), 12); ++place) {
      for (size_t k = 0; k < all_rewrites().size(); ++k) {
        const Rewrite& rewrite = all_rewrites()[k];
        if (!contains(rewrite.op_types, graph.nodes[place].op_type)) continue;
        SCOPED_TRACE(fmt::format("{}, on node {} of: {}", rewrite.name, place, original.title));
        std::optional<GraphEditor::Result> edit;
        try {
          GraphEditor editor(graph, place, values, serial);
          rewrite.edit(editor);
          edit = std::move(editor).finish();
        } catch (const Error&) {
          continue;
        }
        ++applied[k];
        EXPECT_NO_THROW(expect_same_results(original, *source, *edit, values));
      }
    }
  }
  for (size_t k = 0; k < applied.size(); ++k) EXPECT_GT(applied[k], 0) << all_rewrites()[k].name;
}

}  // namespace
}  // namespace opdiff

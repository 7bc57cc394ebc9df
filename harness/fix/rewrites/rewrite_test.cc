#include "harness/fix/rewrites/rewrite.h"

#include <gtest/gtest.h>

#include "fuzz/case/line.h"
#include "fuzz/generate/generate.h"
#include "fuzz/inputs/made_up_values.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/interpreter/evaluator.h"
#include "reference_ops/schema/registry.h"
#include "targets/formats/model_file.h"
#include "targets/formats/onnx/model.h"

namespace opdiff {
namespace {

// Forms that a campaign seldom draws.
const Strings kRareForms{
    ("transpose shape=2,5,4 perm=1,0,2 then gru hidden=3 h0=1 bias=1 then merge then transpose "
     "perm=1,0,2"),
    ("tfl.transpose shape=2,5,4 perm=1,0,2 then tfl.lstm hidden=3 time_major=1 then tfl.transpose "
     "perm=1,0,2 calls=2"),
    "tfl.lstm t=3 batch=2 input=2 hidden=3 operator=bidirectional merge_outputs=1 calls=2",
    "gru t=2 input=2 hidden=3 layers=3 state=stacked h0=1",
    "activation_formula shape=3,40 function=gelu opset=20",
    "activation_formula shape=3,40 function=gelu order=gate reciprocal=1 opset=20",
    "activation_formula shape=3,40 function=gelu order=input nudge=1 opset=20",
    "activation_formula shape=3,40 function=tanh_gelu order=input opset=20",
    "activation_formula shape=3,40 function=softplus",
    "norm_formula shape=3,4,5 axes=1,2 epsilon=0.1 scale=1 bias=1 opset=18",
    "norm_formula shape=3,9 scale=1 swap=1 opset=17"};

// For the rewrites beyond the core operators: words of `--op`, and how many cases each gets.
const std::vector<std::pair<std::string, uint64_t>> kFurtherCases{{"conv", 120},
                                                                  {"conv_transpose", 60},
                                                                  {"pool", 150},
                                                                  {"fusion", 120},
                                                                  {"Gelu", 12},
                                                                  {"Softplus", 10},
                                                                  {"LayerNormalization", 20},
                                                                  {"RMSNormalization", 10},
                                                                  {"Pow", 50},
                                                                  {"Split", 20},
                                                                  {"Div", 60},
                                                                  {"Mod", 60},
                                                                  {"Softmax", 20},
                                                                  {"BatchNormalization", 20},
                                                                  {"Gemm", 25}};

std::vector<Spec> specs_to_rewrite() {
  std::vector<Spec> specs;
  for (const std::string& line : kRareForms) specs.push_back(parse_line(line));
  for (uint64_t i = 1000; i < 1700; ++i)
    specs.push_back(campaign_case(1, i, {}, {i % 3 == 0 ? Format::kTflite : Format::kOnnx}));
  for (const auto& [word, count] : kFurtherCases) {
    const bool has_tflite = is_one_of(word, {"conv", "conv_transpose", "pool", "Gelu"});
    for (uint64_t i = 1000; i < 1000 + count; ++i)
      specs.push_back(campaign_case(1, i, {word},
                                    {has_tflite && i % 3 == 0 ? Format::kTflite : Format::kOnnx}));
  }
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

// Empty if the rewrite does not apply to that node.
std::optional<GraphEditor::Result> edited(const Rewrite& rewrite, const Graph& graph, int64_t place,
                                          const EditContext& context) {
  if (!rewrite.suits(graph.nodes[place])) return std::nullopt;
  try {
    GraphEditor editor(graph, place, context);
    rewrite.edit(editor);
    return std::move(editor).finish();
  } catch (const Error&) {
    return std::nullopt;
  }
}

TEST(Rewrites, EachKeepsTheReferencesResults) {
  constexpr int kEnoughOfABarrier = 80;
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
        if (rewrite.use == RewriteUse::kBarrier && applied[k] >= kEnoughOfABarrier) continue;
        const auto edit = edited(rewrite, graph, place, {values, serial});
        if (!edit) continue;
        SCOPED_TRACE(fmt::format("{}, on node {} of: {}", rewrite.name, place, original.title));
        ++applied[k];
        EXPECT_NO_THROW(expect_same_results(original, *source, *edit, values));
      }
    }
  }
  for (size_t k = 0; k < applied.size(); ++k) EXPECT_GT(applied[k], 0) << all_rewrites()[k].name;
}

// The inputs, with these axes of the first node's data multiplied by `factor`, and `more` added.
NamedTensors lengthened(const Case& test, const Ints& axes, int64_t factor, int64_t more) {
  NamedTensors inputs = test.calls[0];
  Tensor& x = inputs.at(test.graph.nodes[0].inputs[0]);
  Shape shape = x.shape();
  for (const int64_t axis : axes) shape[axis] = factor * shape[axis] + more;
  x = stand_in_values("x", x.type(), shape);
  return inputs;
}

// `fix` tests a rewrite only at doubled lengths. Padding depends on a length's remainder, so these
// rewrites must be right by themselves at the others.
TEST(Rewrites, WindowsAndLoopsHoldAtLengthsThatTheyHaveNotSeen) {
  Rewrites rewrites;
  for (const auto family : {padding_rewrites, conv_rewrites, scan_rewrites})
    append(rewrites, family());
  int applied = 0;
  for (uint64_t i = 1000; i < 1250; ++i) {
    const Spec spec = campaign_case(2, i, {"conv", "conv_transpose", "pool", "lstm", "gru"});
    const Trial original = Trial::of(spec);
    Case test = original.built.test;
    const Node& node = test.graph.nodes[0];
    if (test.graph.nodes.size() > 1 || original.output_elements() > 400 ||
        !test.calls[0].contains(node.inputs[0]))
      continue;
    Ints axes = iota(test.calls[0].at(node.inputs[0]).rank());
    if (node_kind(node) == OperatorKind::kRecurrent) {
      axes = {node.get<int64_t>("layout", 0)};
    } else {
      std::erase_if(axes, [](int64_t axis) { return axis < 2; });
    }
    for (Port& port : test.graph.inputs) port.dimensions.reset();
    const auto source = open_onnx(write_onnx(test.graph));
    Values values(*source, source->graph(), test.calls[0], {});
    Values doubled(*source, source->graph(), lengthened(test, axes, 2, 0), {});
    int64_t serial = 0;
    for (const Rewrite& rewrite : rewrites) {
      const auto edit = edited(rewrite, source->graph(), 0, {values, serial, &doubled});
      applied += edit ? 1 : 0;
      for (int64_t more = 1; edit && more <= 3; ++more) {
        SCOPED_TRACE(fmt::format("{}, with {} more: {}", rewrite.name, more, original.title));
        const NamedTensors inputs = lengthened(test, axes, 1, more);
        if (!evaluate_if_able(test.graph, {&inputs, 1}, Profile::kLitert)) continue;
        const Tensors outputs = evaluate(edit->graph, inputs);
        EXPECT_TRUE(admits(CallBounds({}).next(test.graph, inputs, outputs), outputs));
      }
    }
  }
  EXPECT_GT(applied, 100);
}

}  // namespace
}  // namespace opdiff

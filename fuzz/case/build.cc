#include "fuzz/case/build.h"

#include "fuzz/case/tflite_builder.h"
#include "fuzz/ops/quantize/quantized_form.h"
#include "reference_ops/interpreter/evaluator.h"
#include "reference_ops/ops/transpose/transpose.h"

namespace opdiff {
namespace {

constexpr int64_t kMaxCalls = 16;

// With a name for each axis that may be symbolic.
std::pair<Shape, Strings> first_shape(const Spec& spec, bool grown) {
  const Stage& stage = spec.stages[0];
  if (!stage.reads_sequence()) {
    OPDIFF_REQUIRE(stage.has("shape"), "the first stage needs shape=");
    Shape shape = stage.ints("shape");
    element_count(shape);
    Strings symbols;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      symbols.push_back(fmt::format("d{}", axis));
      if (grown && (axis == 0 || axis + 1 == shape.size())) ++shape[axis];
    }
    return {shape, symbols};
  }
  Shape shape{stage.integer("t"), stage.integer("batch"), stage.integer("input")};
  element_count(shape);
  if (stage.is_one_step()) {
    OPDIFF_REQUIRE(shape[0] == 1, "operator={} computes one step, but t is {}",
                   stage.text("operator"), shape[0]);
    return {{shape[1], shape[2]}, {}};
  }
  Strings symbols{"t", "batch", ""};
  if (grown) ++shape[0];
  if (grown && !spec.common.has("carry")) ++shape[1];
  if (stage.batch_first()) {
    std::swap(shape[0], shape[1]);
    std::swap(symbols[0], symbols[1]);
  }
  return {shape, symbols};
}

std::string add_first_input(Builder& builder, bool grown) {
  for (const char* key : {"quantization", "io"})
    OPDIFF_REQUIRE(!builder.spec().common.has(key), "an ONNX case has no {}", key);
  const auto [shape, symbols] = first_shape(builder.spec(), grown);
  return builder.data("X", shape, symbols);
}

std::string add_first_input(TfliteBuilder& builder, bool grown) {
  return builder.data("X", first_shape(builder.spec(), grown).first);
}

void check_keys(const Spec& spec, const Stage& stage) {
  OPDIFF_REQUIRE(format_of(stage.op) == spec.format(),
                 "it is a stage of {}, but the case begins in {}", title_of(format_of(stage.op)),
                 title_of(spec.format()));
  for (const Key& key : stage.keys()) {
    OPDIFF_REQUIRE(&stage == spec.stages.data() || !key.describes_input || !stage.has(key.name),
                   "{} follows from the stage before, so it cannot be given", key.name);
    OPDIFF_REQUIRE(key.needs.empty() || !stage.has(key.name) || stage.has(key.needs),
                   "{} needs {}=1", key.name, key.needs);
  }
}

struct Call {
  Builder builder;
  std::vector<Shape> shapes;
  std::vector<Shape> results;
};

// `grown` lengthens the symbolic axes.
template <class FormatBuilder>
Call build_with(FormatBuilder builder, bool grown) {
  const Spec& spec = builder.spec();
  std::vector<Shape> shapes;
  std::vector<Shape> results;
  std::string flow = within(spec.stages[0].op, [&] { return add_first_input(builder, grown); });
  for (const Stage& stage : spec.stages) {
    within(stage.op, [&] {
      check_keys(spec, stage);
      shapes.push_back(builder.shape(flow));
      const std::string result =
          std::get<BuildStage<FormatBuilder>>(stage.kind().build)(builder, stage, flow);
      results.push_back(builder.shape(result));
      const bool is_last = &stage == &spec.stages.back();
      if (is_last || stage.has("keep") || stage.has("branch")) builder.output(result);
      if (is_last || !stage.has("branch")) flow = result;
    });
  }
  shapes.push_back(builder.shape(flow));
  return {std::move(builder), std::move(shapes), std::move(results)};
}

Call build_call(const Spec& spec, int64_t number, const Builder* before, bool grown) {
  return spec.format() == Format::kOnnx ? build_with(Builder(spec, number, before), grown)
                                        : build_with(TfliteBuilder(spec, number, before), grown);
}

bool is_same_model(const Graph& a, const Graph& b) {
  return a.constants == b.constants && a.inputs == b.inputs &&
         (a.format == Format::kTflite || (a.nodes == b.nodes && a.outputs == b.outputs));
}

// Every second call has other lengths, where the same model can take them.
Call build_later_call(const Spec& spec, int64_t number, const Builder& before) {
  if (spec.common.has("dynamic") && number % 2 == 1) {
    try {
      Call grown = build_call(spec, number, &before, true);
      if (is_same_model(grown.builder.graph(), before.graph())) return grown;
    } catch (const Error&) {
      return build_call(spec, number, &before, false);
    }
  }
  return build_call(spec, number, &before, false);
}

}  // namespace

BuiltCase build(const Spec& spec) {
  const int64_t calls = spec.common.integer("calls");
  OPDIFF_REQUIRE(calls >= 1 && calls <= kMaxCalls, "calls must lie in [1, {}], but is {}",
                 kMaxCalls, calls);
  OPDIFF_REQUIRE(spec.opset() >= transpose_opset_for(spec.type()),
                 "{} data needs opset {}, but the case has opset {}", name_of(spec.type()),
                 transpose_opset_for(spec.type()), spec.opset());
  Call call = build_call(spec, 0, nullptr, false);
  BuiltCase built{{call.builder.graph(), {}}, {}, call.shapes, call.results};
  for (int64_t number = 0; number < calls; ++number) {
    if (number > 0) call = build_later_call(spec, number, call.builder);
    built.test.calls.push_back(call.builder.inputs());
    built.expected.push_back(call.builder.outputs());
  }
  if (const std::optional<ElementType> type = type_named(spec.common.text("qdq"))) {
    OPDIFF_REQUIRE(spec.type() == ElementType::kFloat32, "qdq needs float32 data");
    built.test = quantized_form(built.test, *type, spec.common.has("int32_bias"));
  } else {
    OPDIFF_REQUIRE(!spec.common.has("int32_bias"), "int32_bias needs qdq=");
  }
  if (spec.common.has("qdq") || (calls > 1 && !built.test.graph.variables.empty()))
    built.expected = evaluate_calls(built.test.graph, built.test.calls);
  return built;
}

std::optional<BuiltCase> build_if_valid(const Spec& spec) {
  try {
    return build(spec);
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace opdiff

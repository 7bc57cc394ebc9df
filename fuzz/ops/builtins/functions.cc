// The activations and the other functions of one number, and those of one row.

#include "fuzz/case/key_parts.h"
#include "fuzz/ops/builtins/builtins.h"
#include "fuzz/ops/neighbours.h"
#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

using enum ElementType;

// Where the results of quantised inputs mostly lie.
std::pair<double, double> results_of_function(std::string_view op) {
  if (op == "EXP") return {0, 7};
  if (op == "LOG") return {-5, 1};
  if (op == "RSQRT") return {0, 8};
  if (is_one_of(op, {"ABS", "SQRT"})) return {0, 2};
  return {-1, 2};
}

std::string add_function(TfliteBuilder& builder, const Stage& stage, const std::string& x) {
  require_numbers(builder, x);
  const std::string_view op = builtin_of(stage);
  const auto [low, high] = results_of_function(op);
  Attributes options = attributes_of(stage);
  if (op == "LEAKY_RELU") options.emplace("alpha", stage.real("alpha", 0.2F));
  const std::string argument = stage.has("abs") ? builder.move("ABS", {x}) : x;
  return builder.add(op, {argument}, builder.ranging(low, high), options);
}

std::string add_clamp(TfliteBuilder& builder, const Stage& stage, const std::string& x) {
  require_numbers(builder, x);
  return builder.add(builtin_of(stage), {x}, result_quantization(builder, stage, x));
}

void draw_clamp(Draw& draw, ElementType type, Stage& stage) {
  draw_any_shape(draw, type, stage);
  stage.set_flag("requantize", type != kFloat32 && draw.percent(60));
}

void draw_leaky_relu(Draw& draw, ElementType type, Stage& stage) {
  draw_any_shape(draw, type, stage);
  if (draw.percent(70)) stage.set("alpha", draw.pick({0.01F, 0.1F, 0.125F, 0.3F, 1.5F, -0.5F}));
}

void draw_gelu(Draw& draw, ElementType type, Stage& stage) {
  draw_any_shape(draw, type, stage);
  stage.set_flag("approximate", draw.percent(50));
}

void draw_function_of_magnitudes(Draw& draw, ElementType type, Stage& stage) {
  draw_any_shape(draw, type, stage);
  stage.set_flag("abs", type == kFloat32 || draw.percent(50));
}

std::string add_function_of_rows(TfliteBuilder& builder, const Stage& stage, const std::string& x) {
  require_numbers(builder, x);
  const std::string_view op = builtin_of(stage);
  const TypeInfo& type = info(builder.type());
  OPDIFF_REQUIRE(!stage.has("wide") || builder.type() == kInt8, "wide needs int8 data");
  if (op == "LOG_SOFTMAX")
    return builder.add(op, {x}, builder.fixed(0x1p-4F, builder.type() == kUint8 ? 255 : 127));
  if (op == "L2_NORMALIZATION")
    return builder.add(op, {x}, builder.fixed(0x1p-7F, builder.type() == kUint8 ? 128 : 0));
  const Declaration result = stage.has("wide") ? Declaration{kInt16, {}, {{0x1p-16F}, {INT16_MIN}}}
                             : type.bits == 8  ? builder.fixed(0x1p-8F, type.lowest())
                                               : builder.fixed(0x1p-15F, 0);
  return builder.add(op, {x}, result, {{"beta", stage.real("beta", 1)}});
}

void draw_softmax(Draw& draw, ElementType type, Stage& stage) {
  draw_any_shape(draw, type, stage);
  if (draw.percent(50)) stage.set("beta", draw.pick({0.5F, 2.0F, 3.3F, 8.0F}));
  stage.set_flag("wide", type == kInt8 && draw.percent(20));
}

}  // namespace

OperatorCases tflite_function_cases() {
  using namespace key_parts;
  OperatorCases cases{.families = {builtin_family("activation", {"tfl.logistic", "tfl.tanh"}),
                                   builtin_family("softmax"), builtin_family("norm")}};
  const auto add = [&](const Words& op_types, std::string_view family, const Keys& keys,
                       BuildStage<TfliteBuilder> build, decltype(StageKind::draw) draw) {
    for (const std::string_view op_type : op_types)
      cases.stages.push_back(builtin_stage(op_type, family, keys, build, draw));
  };
  add({"tfl.RELU", "tfl.RELU6", "tfl.RELU_N1_TO_1", "tfl.RELU_0_TO_1"}, "activation",
      {requantize_key()}, add_clamp, draw_clamp);
  add({"tfl.LEAKY_RELU"}, "activation", {{"alpha", kFloat, kAttribute, {}, "0.2"}}, add_function,
      draw_leaky_relu);
  add({"tfl.GELU"}, "activation", {flag("approximate", kAttribute)}, add_function, draw_gelu);
  add({"tfl.HARD_SWISH", "tfl.ELU"}, "activation", {}, add_function, draw_any_shape);
  add({"tfl.ABS", "tfl.EXP", "tfl.SQUARE", "tfl.SIN", "tfl.COS", "tfl.NEG", "tfl.SIGN", "tfl.FLOOR",
       "tfl.CEIL", "tfl.ROUND"},
      "elementwise", {}, add_function, draw_any_shape);
  add({"tfl.LOG", "tfl.SQRT", "tfl.RSQRT"}, "elementwise", {abs_key()}, add_function,
      draw_function_of_magnitudes);
  add({"tfl.SOFTMAX"}, "softmax",
      {{"beta", kFloat, kOperand, {}, "1"}, flag("wide", kOperand, "an int16 output")},
      add_function_of_rows, draw_softmax);
  add({"tfl.LOG_SOFTMAX"}, "softmax", {}, add_function_of_rows, draw_any_shape);
  add({"tfl.L2_NORMALIZATION"}, "norm", {}, add_function_of_rows, draw_any_shape);
  add_ignored_options(cases.faults, cases.stages);
  return cases;
}

}  // namespace opdiff

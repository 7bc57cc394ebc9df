// The operators of two operands. The second is a constant of the model.

#include "fuzz/case/key_parts.h"
#include "fuzz/ops/builtins/builtins.h"
#include "fuzz/ops/neighbours.h"
#include "fuzz/translate/translate.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/schema/registry.h"

namespace opdiff {
namespace {

using enum ElementType;

// Its values lie in ±1. Integers are like the data if they are compared with it, and else in ±8.
Tensor second_operand(const TfliteBuilder& builder, const Stage& stage, const std::string& x) {
  const std::string_view op = builtin_of(stage);
  is_one_of(op, {"POW", "PRELU", "SQUARED_DIFFERENCE"}) ? require_numbers(builder, x)
                                                        : require_numbers_or_integers(builder, x);
  const Shape shape = stage.has("broadcast") ? Shape{builder.shape(x).back()} : builder.shape(x);
  if (!has_plain_integers(builder)) return builder.reals("addend", shape, 1);
  return is_one_of(op, {"ADD", "SUB", "MUL", "DIV", "FLOOR_DIV", "FLOOR_MOD"})
             ? builder.reals("addend", shape, 8)
             : builder.weights("addend", builder.type(), shape, builder.style());
}

std::string add_arithmetic(TfliteBuilder& builder, const Stage& stage, const std::string& x) {
  const std::string_view op = builtin_of(stage);
  Tensor reals = second_operand(builder, stage, x);
  if (operator_named(stage.kind().op_type).inputs.back().role == OperandRole::kDivisor) {
    std::vector<double> values = reals.reals();
    for (double& value : values)
      value = 0.75 * value + std::copysign(has_plain_integers(builder) ? 1 : 0.25, value);
    reals = Tensor::from_reals(kFloat32, reals.shape(), values);
  }
  // The slopes of a 16x8 PRELU are weights.
  const bool is_weight = op == "PRELU" && builder.type() == kInt16;
  const std::string operand = builder.stored(
      "operand", reals, is_weight ? builder.for_weights(kInt8, 1) : builder.ranging(-1, 1));
  Attributes options = attributes_of(stage);
  if (builder.type() == kInt16 && is_one_of(op, {"ADD", "SUB"}))
    options.emplace("pot_scale_int16", int64_t{0});
  const std::string first = stage.has("abs") ? builder.move("ABS", {x}) : x;
  return builder.add(op, {first, operand}, builder.ranging(-3, 3), options);
}

std::string add_comparison(TfliteBuilder& builder, const Stage& stage, const std::string& x) {
  const std::string operand = builder.stored("operand", second_operand(builder, stage, x),
                                             result_quantization(builder, stage, x));
  return builder.add(builtin_of(stage), {x, operand}, {kBool});
}

std::string add_selection(TfliteBuilder& builder, const Stage& stage, const std::string& x) {
  const std::string_view op = builtin_of(stage);
  const Declaration like = builder.like(x);
  Strings inputs{x, builder.stored("operand", second_operand(builder, stage, x), like)};
  if (op.starts_with("SELECT")) {
    std::vector<double> truths = builder.reals("condition", like.shape, 1).reals();
    for (double& truth : truths) truth = truth > 0 ? 1 : 0;
    inputs.insert(
        inputs.begin(),
        builder.stored("condition", Tensor::from_reals(kFloat32, like.shape, truths), {kBool}));
  }
  return builder.add(op, inputs, like);
}

void draw_two_operands(Draw& draw, ElementType type, Stage& stage) {
  draw_any_shape(draw, type, stage);
  const auto has_key = [&](std::string_view name) { return find_key(stage.keys(), name); };
  stage.set_flag("broadcast", has_key("broadcast") && draw.percent(40));
  stage.set_flag("requantize", has_key("requantize") && type != kFloat32 && draw.percent(50));
  stage.set_flag("abs", has_key("abs") != nullptr);
  if (has_key("fused_activation_function")) draw_fused_activation(draw, stage);
}

void read_two_operands(const NodeWithValues& source, Stage& stage) {
  const Tensor& last = source.input(source.node.inputs.size() - 1);
  stage.set_flag("broadcast",
                 find_key(stage.keys(), "broadcast") && last.shape() != source.input(0).shape());
}

}  // namespace

OperatorCases tflite_arithmetic_cases() {
  using namespace key_parts;
  OperatorCases cases{.families = {builtin_family(
                          "elementwise", {"tfl.add", "tfl.sub", "tfl.mul", "tfl.quantize"})}};
  const auto add = [&](const Words& op_types, std::string_view family, const Keys& keys,
                       BuildStage<TfliteBuilder> build) {
    for (const std::string_view op_type : op_types) {
      cases.stages.push_back(builtin_stage(op_type, family, keys, build, draw_two_operands));
      cases.stages.back().read_node = read_two_operands;
    }
  };
  const Key broadcast = flag("broadcast", kOperand);
  add({"tfl.ADD", "tfl.SUB", "tfl.MUL"}, "", {broadcast, fused_activation_key()}, add_arithmetic);
  cases.stages[0].twin = [](const StageInCase& own) {
    return twin_named("add", own.stage(), {"broadcast"});
  };
  add({"tfl.DIV"}, "elementwise", {broadcast, fused_activation_key()}, add_arithmetic);
  add({"tfl.SQUARED_DIFFERENCE", "tfl.FLOOR_DIV", "tfl.FLOOR_MOD"}, "elementwise", {broadcast},
      add_arithmetic);
  add({"tfl.POW"}, "elementwise", {broadcast, abs_key()}, add_arithmetic);
  add({"tfl.PRELU"}, "activation", {broadcast}, add_arithmetic);
  add({"tfl.EQUAL", "tfl.NOT_EQUAL", "tfl.LESS", "tfl.LESS_EQUAL", "tfl.GREATER",
       "tfl.GREATER_EQUAL"},
      "elementwise", {broadcast, requantize_key()}, add_comparison);
  add({"tfl.MINIMUM", "tfl.MAXIMUM", "tfl.SELECT_V2"}, "elementwise", {broadcast}, add_selection);
  add({"tfl.SELECT"}, "elementwise", {}, add_selection);
  add_ignored_options(cases.faults, cases.stages);
  return cases;
}

}  // namespace opdiff

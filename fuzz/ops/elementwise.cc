#include "fuzz/case/build.h"
#include "fuzz/case/key_parts.h"
#include "fuzz/faults/common.h"
#include "fuzz/faults/precision.h"
#include "fuzz/ops/builtins/builtins.h"
#include "fuzz/ops/neighbours.h"
#include "fuzz/ops/onnx/operand_types.h"
#include "fuzz/ops/patterns.h"
#include "fuzz/ops/registry.h"
#include "fuzz/translate/translate.h"
#include "reference_ops/schema/registry.h"

namespace opdiff {
namespace {

std::string add_activate(Builder& builder, const Stage& stage, const std::string& x) {
  require_float_arithmetic(builder);
  const std::string function = stage.text("function");
  return builder.add(function == "sigmoid" ? "Sigmoid" : function == "tanh" ? "Tanh" : "Relu", {x});
}

Twin activate_as_tflite(const StageInCase& own) {
  const std::string function = own.stage().text("function", "relu");
  if (function == "relu") return std::nullopt;
  return Stages{Stage(function == "tanh" ? "tfl.tanh" : "tfl.logistic")};
}

Twin activation_as_onnx(const StageInCase& own) {
  Stage other("activate");
  other.set("function", own.stage().op == "tfl.tanh" ? "tanh" : "sigmoid");
  return Stages{other};
}

std::string add_tflite_activation(TfliteBuilder& builder, const Stage& stage,
                                  const std::string& x) {
  require_numbers(builder, x);
  return add_activation(builder, builtin_of(stage), x);
}

std::string add_unary(Builder& builder, const Stage& stage, const std::string& x) {
  const TypeInfo& type = builder.value(x).type_info();
  if (type.is_float()) builder.require_ordinary_values();
  if (operand_types(stage.kind().op_type).empty()) {
    OPDIFF_REQUIRE(type.is_wide_float(), "it needs float data, but the case has {}", type.name);
    builder.require_opset(type.type == ElementType::kBfloat16 ? 22 : 7, "this stage");
  } else {
    require_operand_type(builder, stage.kind().op_type, x);
  }
  return add_single_node(builder, stage, x);
}

// Whether the function has a finite bound on the whole range of a style of values.
bool suits_values(const Operator& op, ElementType type, std::string_view style) {
  // A positive value is seldom smaller than this, and no drawn case counts further.
  const Interval range = style == "positive" ? Interval{0x1p-10, 4}
                         : style == "count"  ? Interval{1, 4096}
                                             : widen({}, style == "wide"    ? 4096
                                                         : style == "large" ? 128
                                                         : style == "small" ? 0.9375
                                                                            : 2);
  const Node node{std::string(op.op_type), {}, {}};
  const Bound x(type, {1}, {range});
  return op.bound({{node, {}, kNewestOpset, {}, {&x.nominal()}}, {&x}, {}})
      .at(0)
      .range(0)
      .bounded();
}

// Draws again until the operator takes the type, and picks values that lie in its domain.
Spec draw_unary_case(Draw& draw, const Operator& op) {
  using enum ElementType;
  std::vector<TypeSince> integers = operand_types(op.op_type);
  std::erase_if(integers, [](const TypeSince& own) { return !info(own.type).is_integer(); });
  if (!integers.empty() && !draw.is_realistic() && draw.percent(30)) {
    const TypeSince own = draw.pick(integers);
    const int opset = draw.opset(own.opset);
    Spec spec = Chain(own.type, opset, draw.shape(draw.between(1, 4), 100), false)
                    .end_with(Stage(lower_case(op.op_type)));
    spec.common.set("values", "wide");
    return spec;
  }
  for (int tries = 0; tries < 1000; ++tries) {
    const ElementType type =
        draw.percent(80) ? kFloat32 : draw.pick({kFloat16, kFloat16, kFloat64, kBfloat16});
    const int opset = draw.opset(std::max(op.since, type == kBfloat16 ? 22 : 10));
    // float64 is evaluated in MPFR throughout, so it stays small.
    const Shape shape =
        draw.shape(draw.pick({0, 1, 1, 2, 2, 3, 4, 4, 5}), type == kFloat64 ? 100 : 3000);
    Stage stage(lower_case(op.op_type));
    for (const Key& key : stage.keys()) {
      if (key.role != KeyRole::kAttribute || !draw.percent(60)) continue;
      key.choices.empty() ? stage.set(key.name, draw.pick({0.125F, 0.3F, 0.75F, 1.5F}))
                          : stage.set(key.name, draw.pick(key.choices));
    }
    Spec spec = Chain(type, opset, shape, false).end_with(stage);
    if (draw.percent(50))
      spec.common.set("values", draw.pick({"positive", "grid", "sparse", "large", "wide"}));
    if (!build_if_valid(spec)) continue;
    if (suits_values(op, type, spec.common.text("values", "uniform"))) return spec;
    for (const char* style : {"positive", "small", "count"}) {
      spec.common.set("values", style);
      if (suits_values(op, type, style)) return spec;
    }
  }
  fail("{} needs a generator of its own", op.op_type);
}

// Whether the operator takes one tensor of floats, and gives another.
bool is_function_of_floats(const Operator& op) {
  if (op.kind != OperatorKind::kElementwise || format_of(op.op_type) != Format::kOnnx ||
      op.max_inputs() != 1)
    return false;
  const Node node{std::string(op.op_type), {}, {}};
  const Tensor x = Tensor::placeholder(ElementType::kFloat32, {1});
  try {
    return op.infer({node, {}, kNewestOpset, {}, {&x}}).at(0).type() == x.type();
  } catch (const Error&) {
    return false;  // it takes no floats
  }
}

// An ONNX function of one float input needs nothing but its definition. It gets
// a stage and a family under its own name, and the common faults.
void add_unary_operators(OperatorCases& cases) {
  for (const Operator& op : all_operators()) {
    if (!is_function_of_floats(op)) continue;
    const std::string name = lower_case(op.op_type);
    cases.stages.push_back({.name = name,
                            .family = name,
                            .op_type = op.op_type,
                            .keys = key_parts::on_tensor(key_parts::attribute_keys(op.op_type)),
                            .build = add_unary});
    cases.families.push_back(
        {.name = name,
         .group = std::string(op.family),
         .weight = op.family == "activation" ? 5U : 2U,
         .onnx = onnx_generator([&op](Draw& draw) { return draw_unary_case(draw, op); })});
    add_common_faults(cases.faults, op.op_type);
  }
}

}  // namespace

std::string add_activation(TfliteBuilder& builder, std::string_view op, const std::string& x) {
  const int64_t middle = builder.type() == ElementType::kUint8 ? 128 : 0;
  if (builder.type() == ElementType::kInt16)
    return builder.add(op, {x}, builder.fixed(0x1p-15F, 0));
  return builder.add(
      op, {x},
      op == "TANH" ? builder.fixed(0x1p-7F, middle) : builder.fixed(0x1p-8F, middle - 128));
}

OperatorCases elementwise_cases() {
  using namespace key_parts;
  OperatorCases cases{
      .stages = {{.name = "activate",
                  .keys = on_tensor({word("function", kOperand, {"relu", "sigmoid", "tanh"})}),
                  .build = add_activate,
                  .twin = activate_as_tflite}}};
  for (const char* op_type : {"tfl.LOGISTIC", "tfl.TANH"}) {
    cases.stages.push_back(builtin_stage(op_type, "", {}, add_tflite_activation, draw_any_shape));
    cases.stages.back().twin = activation_as_onnx;
  }
  add_coarse_activations(cases.faults, {"Sigmoid", "Tanh"});
  add_unary_operators(cases);
  return cases;
}

}  // namespace opdiff

// The elementwise operators of two or more operands, with every way of broadcasting them.

#include <cmath>

#include "fuzz/faults/common.h"
#include "fuzz/ops/onnx/node_cases.h"
#include "fuzz/shrink/editor.h"
#include "fuzz/translate/translate.h"
#include "reference_ops/schema/registry.h"

namespace opdiff {
namespace {

using enum ElementType;

constexpr int64_t kMostOperands = 8;

Shape operand_shape(const Stage& stage, const Shape& in) {
  return stage.has("broadcast") && !in.empty() ? Shape{in.back()} : other_shape(stage, in);
}

// Each element is that of `x` or a neighbour of it, which only exact arithmetic tells apart.
Tensor neighbours_of(const Builder& builder, Tensor x) {
  const Ints steps = random_below(builder, "near", x.shape(), 3);
  for (int64_t at = 0; at < x.size(); ++at) {
    const double value = std::abs(x.real_at(at));
    if (x.type_info().is_float() ? value > 0x1p-14 && value < 0x1p15 : value > 1)
      x.set_bits(at, x.bits_at(at) + steps[at] - 1);
  }
  return x;
}

Tensor whole_numbers_below(const Builder& builder, ElementType type, const Shape& shape,
                           int64_t limit) {
  return Tensor::from_ints(type, shape, random_below(builder, "addend", shape, limit));
}

Tensor divisors(const Builder& builder, ElementType type, const Shape& shape) {
  Tensor values =
      builder.weights("addend", type, shape, builder.style() == "wide" ? "wide" : "uniform");
  const Ints kinds = random_below(builder, "divisor", shape, 2);
  for (int64_t at = 0; at < values.size(); ++at) {
    const double value = values.real_at(at);
    if (info(type).is_float()) {
      values.set_real(at, 0.75 * value + std::copysign(0.25, value));
    } else if (kinds[at] == 0 || value == 0) {
      // A small divisor leaves the quotient as wide as the dividend.
      values.set_real(at, std::fmod(value, 7) + (value < 0 ? -2 : 1));
    }
  }
  return values;
}

// Values for which the operator has a defined result, and mostly one that does not overflow.
Tensor operand_values(const Builder& builder, const Stage& stage, std::string_view name,
                      ElementType type, const Shape& shape) {
  const std::string_view op = stage.kind().op_type;
  const TypeInfo& own = info(type);
  if (stage.has("value"))
    return Tensor::from_reals(type, shape,
                              std::vector<double>(element_count(shape), stage.real("value", 0)));
  if (is_one_of(op, {"Div", "Mod"})) return divisors(builder, type, shape);
  if (op == "BitShift") return whole_numbers_below(builder, type, shape, own.bits);
  // 100^9 fits in an int64, and 100^4 in an int32.
  if (op == "Pow" && own.is_integer())
    return whole_numbers_below(builder, type, shape, builder.spec().type() == kInt64 ? 10 : 5);
  if (own.is_float() && is_one_of(op, {"Add", "Sub", "Mul", "PRelu", "Pow"}))
    return builder.weights(name, type, shape, "uniform", op == "Pow" ? 3 : 1);
  const bool stays_small =
      is_one_of(op, {"Mul", "PRelu"}) || (own.bits == 8 && is_one_of(op, {"Add", "Sub"}));
  return builder.weights(name, type, shape, stays_small ? "grid" : builder.style(), 2);
}

std::string add_operand(Builder& builder, const Stage& stage, std::string_view name,
                        const std::string& x) {
  const std::string second = stage.text("second");
  const Tensor& data = builder.value(x);
  if (is_one_of(second, {"same", "near"})) {
    for (const char* key : {"broadcast", "other", "other_rank", "value", "exponent_type"})
      OPDIFF_REQUIRE(!stage.has(key), "second={} takes no {}", second, key);
    return second == "same" ? x : builder.input(name, neighbours_of(builder, data));
  }
  const ElementType type = type_named(stage.text("exponent_type")).value_or(data.type());
  if (type != data.type()) builder.require_opset(12, "an exponent of another type");
  Tensor values = operand_values(builder, stage, name, type, operand_shape(stage, data.shape()));
  return second == "input" ? builder.input(name, values) : builder.parameter(name, values);
}

// A processor traps on these divisions, and ONNX does not say what they give.
void check_integer_division(const Tensor& dividend, const Tensor& divisor) {
  const Ints below = divisor.ints();
  OPDIFF_REQUIRE(!contains(below, 0), "with these values, an integer is divided by zero");
  OPDIFF_REQUIRE(!contains(below, -1) || !contains(dividend.ints(), dividend.type_info().lowest()),
                 "with these values, a quotient may overflow");
}

std::string add_two_operands(Builder& builder, const Stage& stage, const std::string& x) {
  const std::string_view op = stage.kind().op_type;
  require_operand_type(builder, op, x);
  const TypeInfo& type = builder.value(x).type_info();
  const bool compares = operator_named(op).input(0).role == OperandRole::kCompared;
  if (type.is_float())
    compares ? builder.require_no_subnormals() : builder.require_ordinary_values();
  const int64_t count = stage.integer("operands", 2);
  OPDIFF_REQUIRE(count >= 1 && count <= kMostOperands, "operands must lie in [1, {}], but is {}",
                 kMostOperands, count);
  Strings inputs{x};
  for (int64_t k = 1; k < count; ++k)
    inputs.push_back(
        add_operand(builder, stage, k == 1 ? "addend" : fmt::format("addend{}", k), x));
  if (stage.text("side") == "right") std::ranges::reverse(inputs);
  if (is_one_of(op, {"Div", "Mod"}) && type.is_integer())
    check_integer_division(builder.value(inputs[0]), builder.value(inputs[1]));
  OPDIFF_REQUIRE(op != "Mod" || type.is_integer() || stage.text("fmod") == "1",
                 "floats need fmod=1");
  const std::string y = add_node(builder, stage, x, inputs);
  OPDIFF_REQUIRE(op != "PRelu" || builder.shape(y) == builder.shape(inputs[0]),
                 "the slope must broadcast to the data");
  return require_finite(builder, y);
}

void draw_power(NodeDraw& node) {
  Draw& draw = node.draw;
  if (node.opset >= 12 && draw.feature())
    node.stage.set("exponent_type", draw.pick({"float32", "int32", "int64"}));
  if (info(node.type).is_integer()) {
    node.values = node.stage.text("exponent_type") == "float32" ? "positive" : "";
  } else if (draw.percent(50)) {
    node.stage.set(
        "value", draw.pick({2.0F, 2.0F, 3.0F, 4.0F, 0.5F, -0.5F, -1.0F, -2.0F, 1.5F, 1.0F, 0.0F}));
  } else {
    node.values = "positive";
  }
}

void draw_broadcast(NodeDraw& node) {
  Draw& draw = node.draw;
  const std::string_view op = node.op_type();
  const TypeInfo& type = info(node.type);
  Shape shape = node.shape({0, 1, 2, 2, 3, 3, 4, 4, 4, 5});
  if (!shape.empty() && draw.percent(2)) {
    shape[draw.below(std::ssize(shape))] = 0;
    node.stage.set("shape", shape);
  }
  if (node.has_key("operands") && draw.percent(40))
    node.stage.set("operands", draw.pick({1, 3, 3, 4, 5}));
  if (op == "Mod" && type.is_float()) node.stage.set("fmod", 1);
  if (op == "Mul" && type.is_integer() && type.bits == 8) node.values = "grid";
  if (op.starts_with("Bit")) node.values = "large";
  const bool is_ranked = operator_named(op).input(0).role == OperandRole::kCompared ||
                         is_one_of(op, {"Min", "Max", "Sub"});
  if (op != "Pow" && draw.percent(is_ranked ? 25 : 4))
    return node.stage.set("second", draw.pick({"near", "near", "near", "same"}));
  if (draw.percent(40)) node.stage.set("second", "input");
  node.flag("broadcast", 8);
  if (!node.stage.has("broadcast")) draw_other_shape(node, shape, op != "PRelu");
  if (node.has_key("side") && draw.percent(25)) node.stage.set("side", "right");
  if (op == "Pow") return draw_power(node);
  // Optimisers drop or rewrite an operator with such a constant.
  if (draw.percent(12))
    node.stage.set("value", draw.pick({0, 1, 1, 2, 3, type.kind == TypeKind::kUnsigned ? 7 : -1}));
}

void read_broadcast(const NodeWithValues& source, Stage& stage) {
  const size_t count = source.node.inputs.size();
  if (count != 2) stage.set("operands", count);
  if (count == 1) return;
  Shape other = source.input(1).shape();
  for (size_t slot = 2; slot < count; ++slot)
    other = broadcast_shapes(other, source.input(slot).shape());
  read_other_shape(source.input(0).shape(), other, stage);
  if (source.input(1).type() != source.input(0).type())
    stage.set("exponent_type", name_of(source.input(1).type()));
}

void observe_broadcast(const Observer& observer, const Stage& stage, const Shape& in,
                       const Shape& out) {
  const Shape other = operand_shape(stage, in);
  observer.fact(element_count(other) == 1, "an operand has one element");
  observer.fact(element_count(other) != element_count(out), "an operand is broadcast");
  observer.fact(element_count(in) != element_count(out), "the data is broadcast");
  observer.fact(other.size() != in.size(), "the ranks differ");
}

void simplify_broadcast(const Editor& editor, const Shape& in, const Shape& out) {
  simplify_other_shape(editor, in, out);
  if (editor.stage().integer("operands", 2) > 3) editor.set("operands", 3);
}

std::string add_where(Builder& builder, const Stage& stage, const std::string& x) {
  const Shape shape = stage.has("condition") ? stage.ints("condition") : builder.shape(x);
  Strings inputs{builder.parameter("condition", builder.weights("condition", kBool, shape, "")), x,
                 add_operand(builder, stage, "addend", x)};
  if (stage.text("side") == "right") std::swap(inputs[1], inputs[2]);
  return add_node(builder, stage, x, inputs);
}

void draw_where(NodeDraw& node) {
  draw_broadcast(node);
  Shape shape = node.stage.ints("shape");
  for (int64_t& length : shape) length = node.draw.percent(50) ? 1 : length;
  if (!shape.empty() && node.draw.percent(45)) node.stage.set("condition", shape);
}

// Whole quotients that are rounded down, as in Python, differ from ONNX's for unlike signs.
bool floor_quotients(const Site& site) {
  const Tensor& dividend = *site.input(0);
  if (dividend.type_info().kind != TypeKind::kSigned) return false;
  const Tensor remainder = site.result_of({"Mod", {}, {}}, {dividend, *site.input(1)});
  return site.replace(0, site.result_of({"Sub", {}, {}}, {dividend, remainder}));
}

Hypotheses arithmetic_faults() {
  Hypotheses faults{{{"Div"}, {"quotient_floored", "quotients are rounded down"}, floor_quotients},
                    {{"Sub", "Div", "Mod", "Pow", "Less", "Greater", "LessOrEqual",
                      "GreaterOrEqual", "BitShift", "Where"},
                     {"operands_swapped", "the operands are swapped"},
                     [](const Site& site) {
                       std::swap(site.node.inputs.back(), site.node.inputs.end()[-2]);
                       return true;
                     }},
                    {{"Sum", "Mean", "Min", "Max"},
                     {"later_operands_ignored", "operands after the second are ignored"},
                     [](const Site& site) {
                       if (site.node.inputs.size() <= 2) return false;
                       site.node.inputs.resize(2);
                       return true;
                     }}};
  add_forced(faults, {"Mod"}, "fmod", int64_t{1});
  for (const char* direction : {"LEFT", "RIGHT"})
    add_forced(faults, {"BitShift"}, "direction", std::string(direction));
  add_computed_as(faults, "Less", "LessOrEqual");
  add_computed_as(faults, "LessOrEqual", "Less");
  add_computed_as(faults, "Greater", "GreaterOrEqual");
  add_computed_as(faults, "GreaterOrEqual", "Greater");
  add_computed_as(faults, "Mean", "Sum");
  add_computed_as(faults, "Xor", "Or");
  return faults;
}

}  // namespace

OperatorCases arithmetic_cases() {
  using namespace key_parts;
  OperatorCases cases{.faults = arithmetic_faults()};
  const Key side = word("side", kOperand, {"left", "right"});
  const auto add = [&](const Words& op_types, size_t weight, const Words& values, Keys keys) {
    keys.push_back(flag("broadcast", kOperand));
    append(keys, other_shape_keys());
    append(keys, {second_key({"parameter", "input", "same", "near"}),
                  labelled("a constant operand", {"value", kFloat, kOperand})});
    const bool selects = op_types[0] == "Where";
    return add_node_cases(cases, {.op_types = op_types,
                                  .keys = std::move(keys),
                                  .build = selects ? add_where : add_two_operands,
                                  .draw = selects ? draw_where : draw_broadcast,
                                  .read_node = selects ? nullptr : read_broadcast,
                                  .observe = observe_broadcast,
                                  .simplify = simplify_broadcast,
                                  .values = values,
                                  .weight = weight});
  };
  add({"Add", "Sub", "Mul", "Div"}, 10, kComputedValues, {side})[0].twin =
      [](const StageInCase& own) { return twin_named("tfl.add", own.stage(), {"broadcast"}); };
  add({"Mod"}, 6, kComputedValues, {side});
  add({"Pow"}, 10, {"grid", "positive"},
      {side, {"exponent_type", kWord, kOperand, {"float32", "int32", "int64"}}});
  add({"PRelu"}, 8, kComputedValues, {});
  add({"Sum", "Mean", "Min", "Max"}, 4, kComputedValues,
      {side, number_key("operands", "2", kOperand)});
  add({"Equal", "Less", "Greater", "LessOrEqual", "GreaterOrEqual"}, 3,
      {"grid", "grid", "sparse", "nonfinite", "large"}, {side});
  add({"And", "Or", "Xor", "BitwiseAnd", "BitwiseOr", "BitwiseXor"}, 1, {}, {});
  add({"BitShift"}, 2, {}, {required({"direction", kWord, kAttribute, {"LEFT", "RIGHT"}})});
  add({"Where"}, 6, kMovedValues,
      {side,
       labelled("a condition of another shape", per_axis("condition", kInts, {kAxisLength}))});
  return cases;
}

}  // namespace opdiff

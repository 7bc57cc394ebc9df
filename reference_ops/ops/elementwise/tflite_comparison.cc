#include "reference_ops/numerics/fixed_point.h"
#include "reference_ops/ops/quantize/lowered.h"

// Comparisons and logic, and the operators that select elements by them.
namespace opdiff::tfl {
namespace {

// The kernels compare real values that are rounded to this many fraction bits.
constexpr int kComparedFractionBits = 8;

// Operands of one scale stay in order, unless two steps can round to one value.
double compared_operand_error(const Invocation& call) {
  const double unit = std::ldexp(1.0, -kComparedFractionBits);
  const float scale = Affine::of_input(call, 0).scale;
  return scale == Affine::of_input(call, 1).scale && scale >= 2 * unit ? 0 : 0.75 * unit;
}

Operator predicate(std::string_view op_type, size_t operands = 2) {
  Operator op{.op_type = op_type,
              .family = "elementwise",
              .kind = OperatorKind::kElementwise,
              .inputs = {{"x", OperandRole::kCompared}, {"y", OperandRole::kCompared}},
              .has_precision_causes = false};
  op.inputs.resize(operands);
  return op;
}

Operator comparing(std::string_view op_type, const RealFormula& formula,
                   const std::function<bool(int64_t, int64_t)>& holds, bool orders = true) {
  const auto steps = [=](const Invocation& call, const Shape& shape) {
    // LiteRT orders int16 data by the stored integers, which is wrong unless they mean the same.
    const bool reads_stored = orders && call.input(0).type() == ElementType::kInt16;
    OPDIFF_REQUIRE(!reads_stored || call.graph.declaration(call.node.inputs[0]).quantization ==
                                        call.graph.declaration(call.node.inputs[1]).quantization,
                   "int16 operands must be quantised alike, but are not");
    const auto rescaled = [&](size_t slot) {
      if (reads_stored) return input_steps(call, slot, shape);
      const Multiplier to_real = Multiplier::of(Affine::of_input(call, slot).scale);
      Ints values = input_steps(call, slot, shape);
      for (int64_t& value : values) value = to_real.times(value * (1 << kComparedFractionBits));
      return values;
    };
    Ints results = rescaled(0);
    std::ranges::transform(results, rescaled(1), results.begin(), holds);
    return results;
  };
  using enum ElementType;
  return lowered(predicate(op_type), formula,
                 {{kInt8, kUint8, kInt16}, {kInt8}, steps, compared_operand_error});
}

Bound not_equal_formula(const Lowering& onnx) {
  return onnx.apply("Not", {onnx.apply("Equal", onnx.inputs())});
}

// SELECT does not broadcast, but its condition may choose whole entries of the first axis.
Bound select_formula(const Lowering& onnx) {
  const Bound& condition = onnx.input(0);
  const Shape& shape = onnx.input(1).nominal().shape();
  const Shape& other = onnx.input(2).nominal().shape();
  Shape chosen = condition.nominal().shape();
  const bool is_one_element = element_count(shape) == 1 && element_count(other) == 1;
  OPDIFF_REQUIRE(shape == other || is_one_element,
                 "x and y must have one shape, but have {} and {}", to_text(shape), to_text(other));
  OPDIFF_REQUIRE(chosen == shape || element_count(chosen) == 1 ||
                     (chosen.size() == 1 && !shape.empty() && chosen[0] == shape[0]),
                 "the condition must have shape {}, or its first axis, but has {}", to_text(shape),
                 to_text(chosen));
  chosen.resize(shape.size(), 1);
  const Tensor nominal = condition.nominal().reshaped(chosen);
  return onnx.apply("Where",
                    {condition.exact() ? Bound(nominal) : Bound(nominal, condition.ranges()),
                     onnx.input(1), onnx.input(2)});
}

Operator selecting(std::string_view op_type, std::vector<InputRule> inputs) {
  return {.op_type = op_type,
          .family = "elementwise",
          .kind = OperatorKind::kSelect,
          .inputs = std::move(inputs)};
}

}  // namespace

Operators comparison_operators() {
  using enum OperandRole;
  const std::vector<InputRule> two{{"x", kMoved}, {"y", kMoved}};
  const std::vector<InputRule> three{{"condition", kCompared}, {"x", kMoved}, {"y", kMoved}};
  return {
      comparing("tfl.EQUAL", same_as("Equal"), std::equal_to<>(), false),
      comparing("tfl.NOT_EQUAL", not_equal_formula, std::not_equal_to<>(), false),
      comparing("tfl.LESS", same_as("Less"), std::less<>()),
      comparing("tfl.LESS_EQUAL", same_as("LessOrEqual"), std::less_equal<>()),
      comparing("tfl.GREATER", same_as("Greater"), std::greater<>()),
      comparing("tfl.GREATER_EQUAL", same_as("GreaterOrEqual"), std::greater_equal<>()),
      lowered(predicate("tfl.LOGICAL_AND"), same_as("And")),
      lowered(predicate("tfl.LOGICAL_OR"), same_as("Or")),
      lowered(predicate("tfl.LOGICAL_NOT", 1), same_as("Not")),
      lowered(selecting("tfl.MINIMUM", two), same_as("Min")),
      lowered(selecting("tfl.MAXIMUM", two), same_as("Max")),
      lowered(selecting("tfl.SELECT", three), select_formula),
      lowered(selecting("tfl.SELECT_V2", three), same_as("Where")),
  };
}

}  // namespace opdiff::tfl

#include "reference_ops/ops/quantize/tables.h"

// The functions of one number, and the arithmetic that has no integer kernels.
namespace opdiff::tfl {
namespace {

StepFunction absolute_steps(const Invocation& call) {
  const Multiplier to_out = Multiplier::of(ratio_of_scales(call));
  return [=](int64_t x) { return to_out.times(std::abs(x)); };
}

StepFunction exponential_steps(const Invocation& call) {
  return tabulated_function(call, [](float x) { return rounded_function(mpfr_exp, x); });
}

StepFunction logarithm_steps(const Invocation& call) {
  const auto lowest = static_cast<float>(Affine::of_output(call).grid().lowest);
  return tabulated_function(
      call, [=](float x) { return x <= 0 ? lowest : rounded_function(mpfr_log, x); });
}

void require_root(int64_t steps) {
  OPDIFF_REQUIRE(steps >= 0, "its input must not be negative, but is {} steps below zero", -steps);
}

// The kernel truncates.
StepFunction root_steps(const Invocation& call) {
  return [in = Affine::of_input(call, 0), out = Affine::of_output(call)](int64_t x) {
    require_root(x);
    const float root = std::sqrt(in.scale * static_cast<float>(x));
    return out.from_steps(std::trunc(root / out.scale)) - out.zero_point;
  };
}

// Truncation loses up to a whole step, which is a little more than the bound gives a rounding.
void allow_truncation(const BoundInvocation& bounding, Intervals& reals) {
  const double rest = (1 - Grid::kRounding) * Affine::of_output(bounding.call).scale;
  for (Interval& range : reals) range.low -= rest;
}

Bound inverse_root_formula(const Lowering& onnx) {
  return onnx.apply("Reciprocal", {onnx.apply("Sqrt", onnx.inputs())});
}

StepFunction inverse_root_steps(const Invocation& call) {
  const Affine in = Affine::of_input(call, 0);
  const Affine out = Affine::of_output(call);
  if (in.type == ElementType::kInt16 && !is_micro(profile_of(call))) {
    return [table = tabulated_function(call, [&](float x) {
              return x <= 0 ? INT16_MAX * out.scale : 1 / std::sqrt(x);
            })](int64_t x) {
      require_root(x);
      return table(x);
    };
  }
  constexpr int kFractionBits = 20;
  Multiplier to_out = Multiplier::of(profile_of(call) == Profile::kTflm
                                         ? 1 / (std::sqrt(double{in.scale}) * out.scale)
                                         : 1.0 / (std::sqrt(in.scale) * out.scale));
  to_out.exponent -= kFractionBits;
  return [=](int64_t x) {
    require_root(x);
    if (x == 0) return out.from_steps(HUGE_VAL) - out.zero_point;
    Multiplier inverse = Multiplier::inverse_sqrt(x);
    inverse.exponent += kFractionBits;
    return to_out.times(inverse.times(1));
  };
}

Bound square_formula(const Lowering& onnx) {
  return onnx.apply("Mul", {onnx.input(0), onnx.input(0)});
}

// The remainder has the divisor's sign.
Bound floor_mod_formula(const Lowering& onnx) {
  if (!onnx.input(0).nominal().type_info().is_float()) return onnx.apply("Mod", onnx.inputs());
  const Bound& divisor = onnx.input(1);
  const Bound rest = onnx.apply("Mod", onnx.inputs(), {{"fmod", int64_t{1}}});
  const Bound signed_rest = onnx.apply("Mul", {rest, onnx.apply("Sign", {divisor})});
  return onnx.apply("Where", {onnx.apply("Less", {signed_rest, onnx.constant(0)}),
                              onnx.apply("Add", {rest, divisor}), rest});
}

Bound floor_div_formula(const Lowering& onnx) {
  if (onnx.input(0).nominal().type_info().is_float())
    return onnx.apply("Floor", {onnx.apply("Div", onnx.inputs())});
  // ONNX's division of integers truncates, so the remainder goes first.
  const Bound multiple = onnx.apply("Sub", {onnx.input(0), floor_mod_formula(onnx)});
  return onnx.apply("Div", {multiple, onnx.input(1)});
}

Bound sum_of_all_formula(const Lowering& onnx) {
  if (onnx.input(0).nominal().type_info().is_float()) return onnx.apply("Sum", onnx.inputs());
  Bound sum = onnx.input(0);
  for (size_t slot = 1; slot < onnx.inputs().size(); ++slot)
    sum = onnx.apply("Add", {sum, onnx.input(slot)});
  return sum;
}

Operator function_of(std::string_view op_type,
                     std::vector<InputRule> inputs = {{"x", OperandRole::kData}}) {
  return {.op_type = op_type,
          .family = "elementwise",
          .kind = OperatorKind::kElementwise,
          .inputs = std::move(inputs)};
}

Operator exact_function_of(std::string_view op_type) {
  Operator op = function_of(op_type, {{"x", OperandRole::kTerm}});
  op.has_precision_causes = false;
  return op;
}

}  // namespace

Operators function_operators() {
  using enum OperandRole;
  const ElementTypes signed_types{ElementType::kInt8, ElementType::kInt16};
  const auto interpolated = [&](const MakeStepFunction& make, ElementTypes in_micro = {}) {
    return IntegerKernel{.in_litert = signed_types,
                         .in_micro = std::move(in_micro),
                         .steps = each_step(make),
                         .allow = allow_interpolation(make)};
  };
  const std::vector<InputRule> of_division{{"x", kTerm}, {"y", kDivisor}};
  return {
      lowered(exact_function_of("tfl.ABS"), same_as("Abs"),
              {signed_types, signed_types, each_step(absolute_steps)}),
      lowered(function_of("tfl.EXP"), same_as("Exp"), interpolated(exponential_steps)),
      lowered(function_of("tfl.LOG"), same_as("Log"), interpolated(logarithm_steps)),
      lowered(
          function_of("tfl.SQRT"), same_as("Sqrt"),
          {.in_litert = signed_types, .steps = each_step(root_steps), .allow = allow_truncation}),
      lowered(function_of("tfl.RSQRT"), inverse_root_formula,
              interpolated(inverse_root_steps, signed_types)),
      lowered(function_of("tfl.SQUARE"), square_formula),
      lowered(function_of("tfl.SIN"), same_as("Sin")),
      lowered(function_of("tfl.COS"), same_as("Cos")),
      lowered(exact_function_of("tfl.NEG"), same_as("Neg")),
      lowered(exact_function_of("tfl.SIGN"), same_as("Sign")),
      lowered(exact_function_of("tfl.FLOOR"), same_as("Floor")),
      lowered(exact_function_of("tfl.CEIL"), same_as("Ceil")),
      lowered(exact_function_of("tfl.ROUND"), same_as("Round")),
      lowered(function_of("tfl.POW", {{"x", kTerm}, {"y", kExponent}}), same_as("Pow")),
      lowered(function_of("tfl.FLOOR_DIV", of_division), floor_div_formula),
      lowered(function_of("tfl.FLOOR_MOD", of_division), floor_mod_formula),
      lowered(function_of("tfl.ADD_N", {{"inputs", kTerm, Arity::kVariadic}}), sum_of_all_formula),
  };
}

}  // namespace opdiff::tfl

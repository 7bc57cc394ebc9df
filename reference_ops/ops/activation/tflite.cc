#include <numbers>

#include "reference_ops/ops/quantize/tables.h"

// The rectifiers: the RELUs, and the functions that bend or smooth them.
namespace opdiff::tfl {
namespace {

using enum ElementType;

Operator rectifier(std::string_view op_type, std::vector<AttributeRule> attributes = {}) {
  return {.op_type = op_type,
          .family = "activation",
          .kind = OperatorKind::kElementwise,
          .inputs = {{"x", OperandRole::kData}},
          .attributes = std::move(attributes)};
}

StepFunction clamping_steps(const Invocation& call, float lowest, float highest) {
  const Affine out = Affine::of_output(call);
  const auto limit = [&](float real) {
    return out.from_steps(std::round(real / out.scale)) - out.zero_point;
  };
  return [to_out = Multiplier::of(ratio_of_scales(call)), low = limit(lowest),
          high = limit(highest)](int64_t x) { return std::clamp(to_out.times(x), low, high); };
}

Operator clamping(std::string_view op_type, float lowest, float highest, ElementTypes in_litert,
                  ElementTypes in_micro) {
  Operator op = rectifier(op_type);
  op.has_precision_causes = false;
  const auto formula = [=](const Lowering& onnx) {
    if (std::isinf(highest)) return onnx.apply("Relu", onnx.inputs());
    return onnx.apply("Clip", {onnx.input(0), onnx.constant(lowest), onnx.constant(highest)});
  };
  const auto steps = [=](const Invocation& call) {
    // TFLite Micro's RELU6 clamps the stored integers and never rescales them, which is wrong for
    // any other output.
    if (is_micro(profile_of(call)) && std::isfinite(highest))
      require_quantized_like_output(call, 0);
    return clamping_steps(call, lowest, highest);
  };
  return lowered(std::move(op), formula,
                 {std::move(in_litert), std::move(in_micro), each_step(steps)});
}

Bound leaky_relu_formula(const Lowering& onnx) {
  return onnx.apply("LeakyRelu", onnx.inputs(),
                    {{"alpha", attribute_of<float>(onnx.call().node, "alpha")}});
}

StepFunction leaky_relu_steps(const Invocation& call) {
  const float alpha = attribute_of<float>(call.node, "alpha");
  const Affine in = Affine::of_input(call, 0);
  const float ratio = in.scale / Affine::of_output(call).scale;
  const auto suits_xnnpack = [](float factor) {
    return std::abs(factor) >= 0x1p-8F && factor <= 128 && factor >= 0x1p-8F - 128;
  };
  if (profile_of(call) == Profile::kXnnpack && in.type != kInt16 && suits_xnnpack(ratio) &&
      suits_xnnpack(ratio * alpha)) {
    return [=](int64_t x) {
      return shift_up(x * std::llrint(256 * (x >= 0 ? ratio : ratio * alpha)), 8);
    };
  }
  const Multiplier above = Multiplier::of(ratio_of_scales(call));
  const Multiplier below = Multiplier::of(ratio_of_scales(call, std::abs(alpha)));
  // The optimised kernel gives the mantissa alpha's sign, while the others negate the result.
  const bool signs_mantissa = runs_optimized_kernels(call) && in.type == kInt16;
  return [=](int64_t x) {
    if (x >= 0) return above.times(x);
    if (alpha >= 0) return below.times(x);
    return signs_mantissa ? below.times(-x) : -below.times(x);
  };
}

Ints prelu_steps(const Invocation& call, const Shape& shape) {
  const Multiplier above = Multiplier::of(ratio_of_scales(call));
  const Multiplier below = Multiplier::of(ratio_of_scales(call, Affine::of_input(call, 1).scale));
  Ints steps = input_steps(call, 0, shape);
  const Ints alphas = input_steps(call, 1, shape);
  for (size_t i = 0; i < steps.size(); ++i)
    steps[i] = steps[i] >= 0 ? above.times(steps[i]) : below.times(steps[i] * alphas[i]);
  return steps;
}

// x · gate in 16 bits, where the gate rises from 0 at x = -3 to 1 at x = 3.
StepFunction hard_swish_steps(const Invocation& call) {
  const float fine_scale = Affine::of_input(call, 0).scale / 128;
  const Multiplier to_out = Multiplier::of(fine_scale / Affine::of_output(call).scale);
  const Multiplier to_gate = Multiplier::of(fine_scale / (3.0F / 32768));
  OPDIFF_REQUIRE(to_out.exponent <= 0,
                 "the input's scale must be less than 128 times the output's, but is {} times it",
                 ratio_of_scales(call));
  const auto times_mantissa = [](int64_t x, const Multiplier& multiplier) {
    return high_product(x, saturate(shift_up(multiplier.mantissa, 16), 16), 16);
  };
  return [=](int64_t steps) {
    const int64_t x = steps * 128;
    // The last doubling comes after the product, so that only it decides what saturates.
    const int up = to_gate.exponent;
    const int64_t third_of_x =
        up > 0
            ? saturate(2 * times_mantissa(saturate(x * (int64_t{1} << (up - 1)), 16), to_gate), 16)
            : shift_away(times_mantissa(x, to_gate), -up);
    const int64_t gate = (third_of_x + 32768) / 2;
    return shift_away(gate * times_mantissa(x, to_out) / 32768, -to_out.exponent);
  };
}

// The product is off by up to 1.5 units of 1/64 of an input step, and the gate's error adds 1.
void allow_hard_swish(const BoundInvocation& bounding, Intervals& reals) {
  const double error = 2.5 / 64 * Affine::of_input(bounding.call, 0).scale;
  for (Interval& range : reals) range = widen(range, error);
}

StepFunction elu_steps(const Invocation& call) {
  const auto elu = [subtracts_one = is_micro(profile_of(call))](float x) {
    if (x >= 0) return x;
    return subtracts_one ? rounded_function(mpfr_exp, x) - 1 : rounded_function(mpfr_expm1, x);
  };
  return tabulated_also_by_xnnpack(call, elu);
}

Bound gelu_formula(const Lowering& onnx) {
  return onnx.apply("Gelu", onnx.inputs(),
                    {{"approximate", flag_of(onnx.call().node, "approximate") ? "tanh" : "none"}});
}

StepFunction gelu_steps(const Invocation& call) {
  constexpr auto kRootOfHalf = static_cast<float>(std::numbers::sqrt2 / 2);
  constexpr auto kRootOfTwoOverPi =
      static_cast<float>(std::numbers::sqrt2 * std::numbers::inv_sqrtpi);
  return tabulated_function(call, [by_tanh = flag_of(call.node, "approximate")](float x) {
    if (!by_tanh) return 0.5F * x * rounded_function(mpfr_erfc, x * -kRootOfHalf);
    const float cubic = x + 0.044715F * x * x * x;
    return 0.5F * x * (1 + rounded_function(mpfr_tanh, kRootOfTwoOverPi * cubic));
  });
}

}  // namespace

Operators activation_operators() {
  const ElementTypes all{kInt8, kUint8, kInt16};
  const ElementTypes bytes{kInt8, kUint8};
  const ElementTypes signed_types{kInt8, kInt16};
  Operator prelu = rectifier("tfl.PRELU");
  prelu.inputs.push_back({"alpha", OperandRole::kWeights});
  return {
      clamping("tfl.RELU", 0, HUGE_VALF, all, signed_types),
      clamping("tfl.RELU6", 0, 6, all, signed_types),
      clamping("tfl.RELU_N1_TO_1", -1, 1, bytes, {}),
      clamping("tfl.RELU_0_TO_1", 0, 1, bytes, {}),
      lowered(rectifier("tfl.LEAKY_RELU", {{.name = "alpha", .default_value = 0.0F}}),
              leaky_relu_formula, {all, signed_types, each_step(leaky_relu_steps)}),
      lowered(prelu, same_as("PRelu"),
              {.in_litert = all,
               .in_micro = signed_types,
               .steps = prelu_steps,
               .has_8_bit_weights = true}),
      lowered(rectifier("tfl.HARD_SWISH"), same_as("HardSwish"),
              {.in_litert = bytes,
               .in_micro = {kInt8},
               .steps = each_step(hard_swish_steps),
               .allow = allow_hard_swish}),
      lowered(rectifier("tfl.ELU"), same_as("Elu"), {{kInt8}, {kInt8}, each_step(elu_steps)}),
      lowered(rectifier("tfl.GELU", {{.name = "approximate", .default_value = 0}}), gelu_formula,
              {.in_litert = all,
               .steps = each_step(gelu_steps),
               .allow = allow_interpolation(gelu_steps)}),
  };
}

}  // namespace opdiff::tfl

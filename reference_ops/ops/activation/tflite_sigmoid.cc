#include "reference_ops/numerics/integer_activations.h"
#include "reference_ops/ops/quantize/tables.h"

// LOGISTIC and TANH.
namespace opdiff::tfl {
namespace {

// The microcontroller kernels take the output's scale to be 1/256 or 1/128, whatever the file says.
StepFunction micro_sigmoid_or_tanh(const Invocation& call, bool is_sigmoid) {
  constexpr int kWhole = 4;
  const Multiplier to_fixed = Multiplier::of(Affine::of_input(call, 0).scale * 0x1p27);
  const double radius = std::floor(std::ldexp(15, 27 - to_fixed.exponent));
  const auto stored = [=](int64_t steps) -> int64_t {
    if (static_cast<double>(std::abs(steps)) >= radius)
      return static_cast<double>(steps) <= -radius ? INT8_MIN : INT8_MAX;
    const int64_t x = to_fixed.times(steps);
    return is_sigmoid ? shift_away(polynomial_sigmoid(x, kWhole, 32), 23) - 128
                      : shift_away(polynomial_tanh(x, kWhole, 32), 24);
  };
  return
      [=, out = Affine::of_output(call)](int64_t steps) { return stored(steps) - out.zero_point; };
}

StepFunction sigmoid_or_tanh_of_int16(const Invocation& call, bool is_sigmoid) {
  require_output_quantization(call, 0x1p-15F, 0);
  const float scale = Affine::of_input(call, 0).scale;
  // These scales need no multiplier, and only they have an optimised kernel.
  const std::optional<int> power = power_of_scale(scale);
  const bool is_native = power == -12 || (power == -11 && !is_sigmoid);
  if (is_native && runs_optimized_kernels(call)) {
    return [is_sigmoid, factor = power == -11 ? 2 : 1](int64_t x) {
      return is_sigmoid ? polynomial_sigmoid(saturate(x, 16), 3, 16)
                        : polynomial_tanh(saturate(x * factor, 16), 3, 16);
    };
  }
  // The factor from steps to positions in the table is cut to 15 bits.
  double factor = (is_native ? std::ldexp(1.0, *power) : scale) * 3 * 4096;
  OPDIFF_REQUIRE(factor < 0x1p16, "the input's scale must be below 16/3, but is {}", scale);
  int shift = 0;
  for (; factor <= INT16_MAX / 2.0 && shift <= 30; ++shift) factor *= 2;
  return [=](int64_t x) {
    const int64_t position = shift_up(x * static_cast<int64_t>(factor), shift);
    return is_sigmoid ? table_sigmoid_at(position) : table_tanh_at(position);
  };
}

StepFunction sigmoid_or_tanh(const Invocation& call, bool is_sigmoid) {
  if (call.input(0).type() == ElementType::kInt16)
    return sigmoid_or_tanh_of_int16(call, is_sigmoid);
  if (is_micro(profile_of(call))) return micro_sigmoid_or_tanh(call, is_sigmoid);
  return tabulated_also_by_xnnpack(call, [is_sigmoid](float x) {
    if (!is_sigmoid) return rounded_function(mpfr_tanh, x);
    return 1 / (1 + rounded_function(mpfr_exp, -x));
  });
}

void allow_16_bit_activation(const BoundInvocation& bounding, Intervals& reals) {
  if (bounding.call.input(0).type() != ElementType::kInt16) return;
  for (Interval& range : reals) range = widen(range, kIntegerActivationError);
}

Operator sigmoid_operator(std::string_view op_type, bool is_sigmoid) {
  using enum ElementType;
  return lowered({.op_type = op_type,
                  .family = "activation",
                  .kind = OperatorKind::kElementwise,
                  .inputs = {{"x", OperandRole::kData}}},
                 same_as(is_sigmoid ? "Sigmoid" : "Tanh"),
                 {.in_litert = {kInt8, kUint8, kInt16},
                  .in_micro = {kInt8, kInt16},
                  .steps = each_step([is_sigmoid](const Invocation& call) {
                    return sigmoid_or_tanh(call, is_sigmoid);
                  }),
                  .allow = allow_16_bit_activation});
}

}  // namespace

Operators sigmoid_operators() {
  return {sigmoid_operator("tfl.LOGISTIC", true), sigmoid_operator("tfl.TANH", false)};
}

}  // namespace opdiff::tfl

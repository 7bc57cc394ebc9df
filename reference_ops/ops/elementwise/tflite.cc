#include <bit>

#include "reference_ops/numerics/integer_activations.h"
#include "reference_ops/ops/quantize/tables.h"

// The arithmetic of two operands that has integer kernels.
namespace opdiff::tfl {
namespace {

using enum Profile;

// Takes each operand as steps above its zero point, and gives the result in the same way.
using Kernel = std::function<int64_t(int64_t, int64_t)>;

struct BinaryScales {
  explicit BinaryScales(const Invocation& call)
      : a(Affine::of_input(call, 0).scale),
        b(Affine::of_input(call, 1).scale),
        out(Affine::of_output(call).scale),
        is_int16(call.input(0).type() == ElementType::kInt16),
        may_run_in_xnnpack(profile_of(call) == kXnnpack && !is_int16) {}

  // The scale that both operands go to, before it is made finer.
  [[nodiscard]] double common() const { return 2.0 * std::max(a, b); }

  float a;
  float b;
  float out;
  bool is_int16;
  bool may_run_in_xnnpack;
};

Ints each_pair(const Invocation& call, const Shape& shape, const Kernel& kernel) {
  Ints steps = input_steps(call, 0, shape);
  std::ranges::transform(steps, input_steps(call, 1, shape), steps.begin(), kernel);
  return steps;
}

Kernel xnnpack_sum(float a_ratio, float b_ratio, int sign) {
  const int shift = 20 - std::ilogb(std::max(a_ratio, b_ratio));
  const int64_t a_factor = std::llrint(std::ldexp(a_ratio, shift));
  const int64_t b_factor = sign * std::llrint(std::ldexp(b_ratio, shift));
  return [=](int64_t a, int64_t b) { return shift_up(a * a_factor + b * b_factor, shift); };
}

// LiteRT only shifts int16 operands whose scales are all powers of two. It is null elsewhere.
Kernel shifting_sum(const Invocation& call, int sign) {
  const BinaryScales scales(call);
  const std::array powers{power_of_scale(scales.a), power_of_scale(scales.b),
                          power_of_scale(scales.out)};
  if (!scales.is_int16 || !flag_of(call.node, "pot_scale_int16") || is_micro(profile_of(call)) ||
      !powers[0] || !powers[1] || !powers[2])
    return nullptr;
  const int a_shift = std::min(*powers[2] - *powers[0], 31);
  const int b_shift = std::min(*powers[2] - *powers[1], 31);
  if (std::min(a_shift, b_shift) != 0) {
    OPDIFF_REQUIRE(!call.options.profile,
                   "with pot_scale_int16, the profile {} needs the output to have the larger of "
                   "the operands' scales",
                   name_of(profile_of(call)));
    return nullptr;
  }
  return
      [=](int64_t a, int64_t b) { return shift_away(a, a_shift) + sign * shift_away(b, b_shift); };
}

// Both operands go to a common, finer scale first.
Kernel sum_kernel(const Invocation& call, int sign, bool in_vector) {
  const BinaryScales scales(call);
  const auto suits_xnnpack = [&](float scale) {
    return scale / scales.out >= 0x1p-10F && scale / scales.out < 0x1p8F;
  };
  if (scales.may_run_in_xnnpack && suits_xnnpack(scales.a) && suits_xnnpack(scales.b))
    return xnnpack_sum(scales.a / scales.out, scales.b / scales.out, sign);
  if (Kernel shifting = shifting_sum(call, sign)) return shifting;
  const int finer_bits = scales.is_int16 ? 15 : 20;
  const bool in_float = profile_of(call) == kCmsisNn && sign < 0;
  const auto ratio = [&](double x, double y) {
    return Multiplier::of(in_float ? static_cast<float>(x / y) : x / y);
  };
  const auto to_common = [&](float scale) -> StepFunction {
    const Multiplier multiplier = ratio(scale, scales.common());
    // The vector code for uint8 truncates its shift.
    if (in_vector && call.input(0).type() == ElementType::kUint8) {
      return [=](int64_t x) {
        return high_product(x * (int64_t{1} << finer_bits), multiplier.mantissa, 32) >>
               -multiplier.exponent;
      };
    }
    // That for the other types shifts before it multiplies, and so rounds once.
    const int early = in_vector ? std::min(-multiplier.exponent, finer_bits) : 0;
    return [finer = int64_t{1} << (finer_bits - early),
            rest = Multiplier{multiplier.mantissa, multiplier.exponent + early}](int64_t x) {
      return rest.times(x * finer);
    };
  };
  const Multiplier to_out = ratio(scales.common(), std::ldexp(double{scales.out}, finer_bits));
  return [=, from_a = to_common(scales.a), from_b = to_common(scales.b)](int64_t a, int64_t b) {
    return to_out.times(from_a(a) + sign * from_b(b));
  };
}

// The number of consecutive elements that neither operand broadcasts.
int64_t common_run(const Shape& a, const Shape& b) {
  const auto past = std::mismatch(a.rbegin(), a.rend(), b.rbegin(), b.rend()).first;
  return element_count(Shape(a.rbegin(), past));
}

Ints addition_steps(const Invocation& call, const Shape& shape) {
  // The vector code for int16 does not broadcast.
  const ElementType type = call.input(0).type();
  const bool has_vectors =
      runs_optimized_kernels(call) &&
      (type != ElementType::kInt16 || call.input(0).size() == call.input(1).size());
  const int64_t width = type == ElementType::kUint8 ? 8 : 16;
  const std::array kernels{sum_kernel(call, 1, false), sum_kernel(call, 1, has_vectors)};
  const int64_t run = common_run(call.input(0).shape(), call.input(1).shape());
  Ints steps = input_steps(call, 0, shape);
  const Ints others = input_steps(call, 1, shape);
  for (int64_t i = 0; i < std::ssize(steps); ++i)
    steps[i] = kernels.at(i % run < run / width * width ? 1 : 0)(steps[i], others[i]);
  return steps;
}

Ints subtraction_steps(const Invocation& call, const Shape& shape) {
  return each_pair(call, shape, sum_kernel(call, -1, false));
}

Ints multiplication_steps(const Invocation& call, const Shape& shape) {
  const BinaryScales scales(call);
  const float ratio = scales.a * scales.b / scales.out;
  if (scales.may_run_in_xnnpack && ratio >= 0x1p-16F && ratio < 0x1p8F) {
    return each_pair(call, shape, [=](int64_t a, int64_t b) {
      return std::llrint(static_cast<float>(a * b) * ratio);
    });
  }
  const Multiplier to_out = Multiplier::of(
      profile_of(call) == kTflite214 ? ratio : double{scales.a} * scales.b / scales.out);
  return each_pair(call, shape, [=](int64_t a, int64_t b) { return to_out.times(a * b); });
}

// The dividend is shifted to fill 32 bits, and is multiplied by the divisor's reciprocal.
Ints division_steps(const Invocation& call, const Shape& shape) {
  const BinaryScales scales(call);
  const Multiplier to_out = Multiplier::of(multiplies_tensor_scales_in_float32(profile_of(call))
                                               ? scales.a / (scales.b * scales.out)
                                               : scales.a / (double{scales.b} * scales.out));
  return each_pair(call, shape, [=](int64_t a, int64_t b) {
    OPDIFF_REQUIRE(b != 0, "it divides by zero");
    if (b < 0) a = -a;
    const Multiplier inverse = newton_reciprocal(std::abs(b), 31);
    const int headroom = std::countl_zero(static_cast<uint32_t>(a < 0 ? ~a : a)) - 1;
    const int64_t quotient = Multiplier{inverse.mantissa, headroom}.times(a);
    const int exponent = to_out.exponent + inverse.exponent - headroom;
    // The quotient fills its word, so one that would have to grow is past every output's range.
    if (exponent > 0) return quotient;
    return Multiplier{to_out.mantissa, std::max(exponent, -62)}.times(quotient);
  });
}

Bound squared_difference_formula(const Lowering& onnx) {
  const Bound difference = onnx.apply("Sub", onnx.inputs());
  return onnx.apply("Mul", {difference, difference});
}

// The square must fit 32 bits, so the common scale is coarser than that of a sum.
int finer_bits_of_square(const BinaryScales& scales) { return scales.is_int16 ? 0 : 7; }

Ints squared_difference_steps(const Invocation& call, const Shape& shape) {
  const BinaryScales scales(call);
  const int64_t finer = int64_t{1} << finer_bits_of_square(scales);
  const double unit = scales.common() / static_cast<double>(finer);
  const Multiplier from_a = Multiplier::of(scales.a / scales.common());
  const Multiplier from_b = Multiplier::of(scales.b / scales.common());
  const Multiplier to_out = Multiplier::of(unit * unit / scales.out);
  return each_pair(call, shape, [=](int64_t a, int64_t b) {
    const int64_t difference = from_a.times(a * finer) - from_b.times(b * finer);
    return to_out.times(difference * difference);
  });
}

// Double rounding is off by at most 3/4 of a unit.
double squared_operand_error(const Invocation& call) {
  const BinaryScales scales(call);
  return 0.75 * std::ldexp(scales.common(), -finer_bits_of_square(scales));
}

Operator binary_arithmetic(std::string_view op_type, std::vector<AttributeRule> attributes,
                           OperandRole second = OperandRole::kTerm) {
  return {.op_type = op_type,
          .family = "elementwise",
          .kind = OperatorKind::kElementwise,
          .inputs = {{"x", OperandRole::kTerm}, {"y", second}},
          .attributes = std::move(attributes)};
}

}  // namespace

Operators arithmetic_operators() {
  using enum ElementType;
  const ElementTypes all{kInt8, kUint8, kInt16};
  const ElementTypes signed_types{kInt8, kInt16};
  const std::vector<AttributeRule> of_sums{fused_activation_rule(),
                                           {.name = "pot_scale_int16", .default_value = 1}};
  return {
      lowered(binary_arithmetic("tfl.ADD", of_sums), same_as("Add"),
              {all, signed_types, addition_steps}),
      lowered(binary_arithmetic("tfl.SUB", of_sums), same_as("Sub"),
              {all, signed_types, subtraction_steps}),
      lowered(binary_arithmetic("tfl.MUL", {fused_activation_rule()}), same_as("Mul"),
              {all, signed_types, multiplication_steps}),
      lowered(binary_arithmetic("tfl.DIV", {fused_activation_rule()}, OperandRole::kDivisor),
              same_as("Div"), {all, {kInt8}, division_steps}),
      lowered(binary_arithmetic("tfl.SQUARED_DIFFERENCE", {}), squared_difference_formula,
              {{kInt8}, signed_types, squared_difference_steps, squared_operand_error}),
  };
}

}  // namespace opdiff::tfl

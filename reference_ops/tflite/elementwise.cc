#include <functional>

#include "reference_ops/core/gather.h"
#include "reference_ops/numerics/fixed_point.h"
#include "reference_ops/numerics/integer_activations.h"
#include "reference_ops/numerics/real.h"
#include "reference_ops/tflite/as_onnx.h"
#include "reference_ops/tflite/operators.h"
#include "reference_ops/tflite/quantized.h"

namespace opdiff::tfl {
namespace {

using enum Profile;

// From each operand's steps above its zero point, to the result's.
using Kernel = std::function<int64_t(int64_t, int64_t)>;

std::string_view onnx_name(const Node& node) {
  static const std::map<std::string_view, std::string_view> names{{"tfl.ADD", "Add"},
                                                                  {"tfl.SUB", "Sub"},
                                                                  {"tfl.MUL", "Mul"},
                                                                  {"tfl.LOGISTIC", "Sigmoid"},
                                                                  {"tfl.TANH", "Tanh"}};
  return names.at(node.op_type);
}

Kernel xnnpack_sum(float a_ratio, float b_ratio, int sign) {
  const int shift = 20 - std::ilogb(std::max(a_ratio, b_ratio));
  const int64_t a_factor = std::llrint(std::ldexp(a_ratio, shift));
  const int64_t b_factor = sign * std::llrint(std::ldexp(b_ratio, shift));
  return [=](int64_t a, int64_t b) { return shift_up(a * a_factor + b * b_factor, shift); };
}

// Both operands go to a common, finer scale first.
Kernel sum_kernel(Profile profile, float a_scale, float b_scale, float out_scale, int sign,
                  bool in_vector) {
  const auto suits_xnnpack = [&](float scale) {
    return scale / out_scale >= 0x1p-10F && scale / out_scale < 0x1p8F;
  };
  if (profile == kXnnpack && suits_xnnpack(a_scale) && suits_xnnpack(b_scale)) {
    return xnnpack_sum(a_scale / out_scale, b_scale / out_scale, sign);
  }
  constexpr int64_t kFiner = 1 << 20;
  const bool in_float = profile == kCmsisNn && sign < 0;
  const auto ratio = [&](double x, double y) {
    return Multiplier::of(in_float ? static_cast<float>(x / y) : x / y);
  };
  const double common = 2.0 * std::max(a_scale, b_scale);
  const auto to_common = [&](float scale) {
    const Multiplier multiplier = ratio(scale, common);
    // The vector code shifts before it multiplies, and so rounds once.
    const int early = in_vector ? std::min(-multiplier.exponent, 20) : 0;
    return [early, rest = Multiplier{multiplier.mantissa, multiplier.exponent + early}](int64_t x) {
      return rest.times(x * (kFiner >> early));
    };
  };
  const Multiplier to_out = ratio(common, static_cast<double>(kFiner) * out_scale);
  return [=, from_a = to_common(a_scale), from_b = to_common(b_scale)](int64_t a, int64_t b) {
    return to_out.times(from_a(a) + sign * from_b(b));
  };
}

Kernel product_kernel(Profile profile, float a_scale, float b_scale, float out_scale) {
  const float ratio = a_scale * b_scale / out_scale;
  if (profile == kXnnpack && ratio >= 0x1p-16F && ratio < 0x1p8F) {
    return [=](int64_t a, int64_t b) { return std::llrint(static_cast<float>(a * b) * ratio); };
  }
  const Multiplier to_out = Multiplier::of(
      profile == kTflite214 ? ratio : static_cast<double>(a_scale) * b_scale / out_scale);
  return [=](int64_t a, int64_t b) { return to_out.times(a * b); };
}

const Tensor& int8_input(const Invocation& call, size_t slot) {
  require_type(call.input(slot, "x"), "a quantised operand", {ElementType::kInt8});
  OPDIFF_REQUIRE(output_type(call) == ElementType::kInt8, "the output must be int8, but is {}",
                 name_of(output_type(call)));
  return *call.inputs[slot];
}

// The elements that lie side by side in both operands.
int64_t common_run(const Shape& a, const Shape& b) {
  const auto past = std::mismatch(a.rbegin(), a.rend(), b.rbegin(), b.rend()).first;
  return element_count(Shape(a.rbegin(), past));
}

Tensors binary(const Invocation& call) {
  if (!has_quantized_output(call)) {
    return {float_result(call, run_as_onnx(call, onnx_name(call.node),
                                           {call.input(0, "x"), call.input(1, "y")})[0])};
  }
  const Shape shape = broadcast_shapes(int8_input(call, 0).shape(), int8_input(call, 1).shape());
  const Affine a = Affine::of_input(call, 0);
  const Affine b = Affine::of_input(call, 1);
  const float out_scale = Affine::of_output(call).scale;
  const Profile profile = profile_of(call);
  const auto kernel = [&](bool in_vector) {
    if (call.node.op_type == "tfl.MUL") return product_kernel(profile, a.scale, b.scale, out_scale);
    return sum_kernel(profile, a.scale, b.scale, out_scale, call.node.op_type == "tfl.SUB" ? -1 : 1,
                      in_vector);
  };
  const std::array kernels{kernel(false),
                           kernel(call.node.op_type == "tfl.ADD" &&
                                  (profile == kLitertOptimized || profile == kXnnpack))};
  const int64_t run = common_run(call.inputs[0]->shape(), call.inputs[1]->shape());
  Ints steps = broadcast_to(*call.inputs[0], shape).ints();
  const Ints others = broadcast_to(*call.inputs[1], shape).ints();
  for (int64_t i = 0; i < std::ssize(steps); ++i) {
    steps[i] = kernels.at(i % run < run / 16 * 16 ? 1 : 0)(steps[i] - a.zero_point,
                                                           others[i] - b.zero_point);
  }
  return {quantized_result(call, shape, std::move(steps))};
}

// The microcontroller kernels take the output's scale to be 1/256 or 1/128, whatever the file says.
Tensor micro_activation(const Tensor& x, const Affine& in, bool is_sigmoid) {
  constexpr int kWhole = 4;
  const Multiplier to_fixed = Multiplier::of(in.scale * 0x1p27);
  const double radius = std::floor(std::ldexp(15, 27 - to_fixed.exponent));
  Ints results = x.ints();
  for (int64_t& q : results) {
    const int64_t steps = q - in.zero_point;
    if (static_cast<double>(std::abs(steps)) >= radius) {
      q = static_cast<double>(steps) <= -radius ? INT8_MIN : INT8_MAX;
    } else if (is_sigmoid) {
      q = saturate(shift_away(polynomial_sigmoid(to_fixed.times(steps), kWhole, 32), 23) - 128, 8);
    } else {
      q = saturate(shift_away(polynomial_tanh(to_fixed.times(steps), kWhole, 32), 24), 8);
    }
  }
  return Tensor::from_ints(x.type(), x.shape(), results);
}

// Correctly rounded. libm's double nearly always decides it.
float float_exp(float x) {
  const double near = std::exp(static_cast<double>(x));
  const auto low = static_cast<float>(near * (1 - 64 * DBL_EPSILON));
  if (low == static_cast<float>(near * (1 + 64 * DBL_EPSILON))) return low;
  return static_cast<float>(correctly_rounded(
      info(ElementType::kFloat32).format, [&](int bits) { return expm1(Real(x, bits)) + 1.0; }));
}

Tensors activate(const Invocation& call) {
  if (!has_quantized_output(call))
    return run_as_onnx(call, onnx_name(call.node), {call.input(0, "x")});
  const Tensor& x = int8_input(call, 0);
  const Affine in = Affine::of_input(call, 0);
  const Affine out = Affine::of_output(call);
  if (is_micro(profile_of(call)))
    return {micro_activation(x, in, call.node.op_type == "tfl.LOGISTIC")};
  // The runtimes tabulate these with libm in float32. Correctly rounded functions stand in for it.
  Tensor reals(ElementType::kFloat32, x.shape());
  for (int64_t i = 0; i < x.size(); ++i) reals.set_real(i, in.real(x.real_at(i)));
  std::vector<double> values =
      (call.node.op_type == "tfl.TANH" ? run_as_onnx(call, "Tanh", {reals})[0] : reals).reals();
  if (call.node.op_type == "tfl.LOGISTIC") {
    for (double& value : values) value = 1 / (1 + float_exp(static_cast<float>(-value)));
  }
  Ints results;
  for (const double y : values) {
    results.push_back(out.from_steps(std::round(static_cast<float>(y) * (1 / out.scale))));
  }
  return {Tensor::from_ints(x.type(), x.shape(), results)};
}

Bounds bound_elementwise(const BoundInvocation& bounding) {
  Bounds reals;
  for (size_t slot = 0; slot < bounding.inputs.size(); ++slot)
    reals.push_back(real_input(bounding, slot));
  return {
      bound_result(bounding.call, bound_as_onnx(bounding, onnx_name(bounding.call.node), reals))};
}

}  // namespace

Operators elementwise_operators() {
  const std::vector<AttributeRule> of_sums{{"fused_activation_function"}, {"pot_scale_int16"}};
  return {
      {"tfl.ADD", 1, 2, 1, of_sums, binary, bound_elementwise},
      {"tfl.SUB", 1, 2, 1, of_sums, binary, bound_elementwise},
      {"tfl.MUL", 1, 2, 1, {{"fused_activation_function"}}, binary, bound_elementwise},
      {"tfl.LOGISTIC", 1, 1, 1, {}, activate, bound_elementwise},
      {"tfl.TANH", 1, 1, 1, {}, activate, bound_elementwise},
  };
}

}  // namespace opdiff::tfl

#include <functional>

#include "reference_ops/core/gather.h"
#include "reference_ops/numerics/fixed_point.h"
#include "reference_ops/ops/quantize/affine.h"
#include "reference_ops/schema/lowering.h"

namespace opdiff::tfl {
namespace {

using enum Profile;

// Takes each operand as steps above its zero point, and gives the result in the same way.
using Kernel = std::function<int64_t(int64_t, int64_t)>;

enum class Operation { kAdd, kSub, kMul };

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

// The number of consecutive elements that neither operand broadcasts.
int64_t common_run(const Shape& a, const Shape& b) {
  const auto past = std::mismatch(a.rbegin(), a.rend(), b.rbegin(), b.rend()).first;
  return element_count(Shape(a.rbegin(), past));
}

Tensors infer_binary(const Invocation& call, std::string_view onnx_op) {
  if (!has_quantized_output(call))
    return infer_as_onnx(call, onnx_op, {call.input(0), call.input(1)});
  const Shape shape = broadcast_shapes(int8_input(call, 0).shape(), int8_input(call, 1).shape());
  return {Tensor::placeholder(ElementType::kInt8, shape)};
}

Tensors binary(const Invocation& call, std::string_view onnx_op, Operation operation) {
  if (!has_quantized_output(call))
    return {float_result(call, run_as_onnx(call, onnx_op, {call.input(0), call.input(1)})[0])};
  const Shape shape = infer_binary(call, onnx_op)[0].shape();
  const Affine a = Affine::of_input(call, 0);
  const Affine b = Affine::of_input(call, 1);
  const float out_scale = Affine::of_output(call).scale;
  const Profile profile = profile_of(call);
  const auto kernel = [&](bool in_vector) {
    if (operation == Operation::kMul) return product_kernel(profile, a.scale, b.scale, out_scale);
    return sum_kernel(profile, a.scale, b.scale, out_scale, operation == Operation::kSub ? -1 : 1,
                      in_vector);
  };
  const std::array kernels{
      kernel(false),
      kernel(operation == Operation::kAdd && (profile == kLitertOptimized || profile == kXnnpack))};
  const int64_t run = common_run(call.inputs[0]->shape(), call.inputs[1]->shape());
  Ints steps = broadcast_to(*call.inputs[0], shape).ints();
  const Ints others = broadcast_to(*call.inputs[1], shape).ints();
  for (int64_t i = 0; i < std::ssize(steps); ++i) {
    steps[i] = kernels.at(i % run < run / 16 * 16 ? 1 : 0)(steps[i] - a.zero_point,
                                                           others[i] - b.zero_point);
  }
  return {quantized_result(call, shape, std::move(steps))};
}

Operator arithmetic(std::string_view op_type, std::string_view onnx_op, Operation operation) {
  using enum OperandRole;
  Operator op{.op_type = op_type,
              .family = "elementwise",
              .kind = OperatorKind::kElementwise,
              .inputs = {{"x", kTerm}, {"y", kTerm}},
              .attributes = {fused_activation_rule()}};
  if (operation != Operation::kMul)
    op.attributes.push_back({.name = "pot_scale_int16", .default_value = 1});
  op.infer = [=](const Invocation& call) { return infer_binary(call, onnx_op); };
  op.evaluate = [=](const Invocation& call) { return binary(call, onnx_op, operation); };
  op.bound = [=](const BoundInvocation& bounding) { return bound_elementwise(bounding, onnx_op); };
  return op;
}

}  // namespace

Operators arithmetic_operators() {
  return {
      arithmetic("tfl.ADD", "Add", Operation::kAdd),
      arithmetic("tfl.SUB", "Sub", Operation::kSub),
      arithmetic("tfl.MUL", "Mul", Operation::kMul),
  };
}

}  // namespace opdiff::tfl

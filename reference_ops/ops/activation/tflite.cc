
#include "reference_ops/numerics/fixed_point.h"
#include "reference_ops/numerics/integer_activations.h"
#include "reference_ops/numerics/real.h"
#include "reference_ops/ops/quantize/affine.h"
#include "reference_ops/schema/lowering.h"

namespace opdiff::tfl {
namespace {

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

Tensor quantized_activation(const Invocation& call, bool is_sigmoid) {
  const Tensor& x = int8_input(call, 0);
  const Affine in = Affine::of_input(call, 0);
  const Affine out = Affine::of_output(call);
  if (is_micro(profile_of(call))) return micro_activation(x, in, is_sigmoid);
  // The runtimes tabulate these with libm in float32. Correctly rounded functions stand in for it.
  Tensor reals(ElementType::kFloat32, x.shape());
  for (int64_t i = 0; i < x.size(); ++i) reals.set_real(i, in.real(x.real_at(i)));
  std::vector<double> values = (is_sigmoid ? reals : run_as_onnx(call, "Tanh", {reals})[0]).reals();
  if (is_sigmoid) {
    for (double& value : values) value = 1 / (1 + float_exp(static_cast<float>(-value)));
  }
  Ints results;
  for (const double y : values) {
    results.push_back(out.from_steps(std::round(static_cast<float>(y) * (1 / out.scale))));
  }
  return Tensor::from_ints(x.type(), x.shape(), results);
}

// An activation that is `onnx_op` on floats, and has `kernel` for int8.
Operator activation(std::string_view op_type, std::string_view onnx_op,
                    Tensor (*kernel)(const Invocation&)) {
  Operator op{.op_type = op_type,
              .family = "activation",
              .kind = OperatorKind::kElementwise,
              .inputs = {{"x", OperandRole::kData}}};
  op.infer = [=](const Invocation& call) {
    if (!has_quantized_output(call)) return infer_as_onnx(call, onnx_op, {call.input(0)});
    return Tensors{Tensor::placeholder(ElementType::kInt8, int8_input(call, 0).shape())};
  };
  op.evaluate = [=](const Invocation& call) {
    return has_quantized_output(call) ? Tensors{kernel(call)}
                                      : run_as_onnx(call, onnx_op, {call.input(0)});
  };
  op.bound = [=](const BoundInvocation& bounding) { return bound_elementwise(bounding, onnx_op); };
  return op;
}

}  // namespace

Operators activation_operators() {
  return {
      activation("tfl.LOGISTIC", "Sigmoid",
                 [](const Invocation& call) { return quantized_activation(call, true); }),
      activation("tfl.TANH", "Tanh",
                 [](const Invocation& call) { return quantized_activation(call, false); }),
  };
}

}  // namespace opdiff::tfl

#include "reference_ops/numerics/fixed_point.h"
#include "reference_ops/ops/quantize/affine.h"

namespace opdiff::tfl {
namespace {

using enum ElementType;

bool runs_in_xnnpack(const Invocation& call) {
  return profile_of(call) == Profile::kXnnpack && output_type(call) != kInt16;
}

bool is_optimized(const Invocation& call) {
  return profile_of(call) == Profile::kLitertOptimized || profile_of(call) == Profile::kXnnpack;
}

// The optimised kernels round whole vectors in one way, and the elements left over in another.
int64_t vectorised(const Invocation& call, int64_t width) {
  return is_optimized(call) ? call.inputs[0]->size() / width * width : 0;
}

Ints requantize(const Invocation& call, const Affine& out) {
  const Affine in = Affine::of_input(call, 0);
  const float ratio = in.scale / out.scale;
  const bool in_8_bits =
      runs_in_xnnpack(call) && in.type == out.type && ratio >= 0x1p-8F && ratio <= 0x1p7F;
  const Multiplier multiplier = Multiplier::of(static_cast<double>(in.scale) / out.scale);
  Ints results = call.inputs[0]->ints();
  const int64_t in_vectors = in.type == kInt16 || out.type == kInt16 ? 0 : vectorised(call, 16);
  for (int64_t i = 0; i < std::ssize(results); ++i) {
    const int64_t steps = results[i] - in.zero_point;
    results[i] =
        out.saturate(out.zero_point + (in_8_bits ? shift_up(steps * std::llrint(256 * ratio), 8)
                                       : i < in_vectors ? multiplier.times_ties_up(steps)
                                                        : multiplier.times(steps)));
  }
  return results;
}

Tensors infer_quantize(const Invocation& call) {
  const Tensor& x = call.input(0);
  require_type(x, "the input", {kFloat32, kInt8, kUint8, kInt16});
  OPDIFF_REQUIRE(has_quantized_output(call), "the output must have 8 or 16 bits, but is {}",
                 name_of(output_type(call)));
  return {Tensor::placeholder(output_type(call), x.shape())};
}

Tensors quantize(const Invocation& call) {
  infer_quantize(call);
  const Tensor& x = call.input(0);
  const Affine out = Affine::of_output(call);
  if (x.type() != kFloat32) return {Tensor::from_ints(out.type, x.shape(), requantize(call, out))};
  Ints results;
  for (const double value : x.reals()) {
    const auto real = static_cast<float>(value);
    const bool in_vector = runs_in_xnnpack(call) || std::ssize(results) < vectorised(call, 8);
    const double left_over = is_optimized(call) ? value / out.scale : real / out.scale;
    results.push_back(
        out.from_steps(in_vector ? std::nearbyint(real * (1 / out.scale)) : std::round(left_over)));
  }
  return {Tensor::from_ints(out.type, x.shape(), results)};
}

Bounds bound_quantize(const BoundInvocation& bounding) {
  return {bound_result(bounding.call, real_input(bounding, 0))};
}

Tensors infer_dequantize(const Invocation& call) {
  const Tensor& x = call.input(0);
  require_type(x, "the input", {kFloat16, kInt8, kUint8, kInt16});
  return {Tensor::placeholder(kFloat32, x.shape())};
}

Tensors dequantize(const Invocation& call) {
  infer_dequantize(call);
  const Tensor& x = call.input(0);
  const Affine in = x.type() == kFloat16 ? Affine{kFloat16} : Affine::of_input(call, 0);
  std::vector<double> reals = x.reals();
  for (double& value : reals) value = in.real(value);
  return {Tensor::from_reals(kFloat32, x.shape(), reals)};
}

Bounds bound_dequantize(const BoundInvocation& bounding) {
  const Tensor nominal = dequantize(bounding.call)[0];
  const Tensor& x = *bounding.call.inputs[0];
  const ErrorModel model = ErrorModel::of(kFloat32, bounding.precision);
  // Covers the forms q · scale − zero_point · scale, and low + steps · (high − low) / levels.
  const Grid grid =
      x.type() == kFloat16 ? Grid{0, 0, 0} : Affine::of_input(bounding.call, 0).grid();
  Intervals ranges = real_input(bounding, 0).ranges();
  for (Interval& range : ranges)
    range = model.store(widen(range, 4 * model.storage * (grid.highest - grid.lowest)), 2);
  return {Bound(nominal, std::move(ranges))};
}

}  // namespace

Operators quantize_operators() {
  using enum OperandRole;
  return {
      {.op_type = "tfl.QUANTIZE",
       .family = "quantize",
       .kind = OperatorKind::kConvert,
       .inputs = {{"input", kData}},
       .infer = infer_quantize,
       .evaluate = quantize,
       .bound = bound_quantize},
      {.op_type = "tfl.DEQUANTIZE",
       .family = "quantize",
       .kind = OperatorKind::kConvert,
       .inputs = {{"input", kData}},
       .infer = infer_dequantize,
       .evaluate = dequantize,
       .bound = bound_dequantize},
  };
}

}  // namespace opdiff::tfl

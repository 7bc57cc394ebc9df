#include "reference_ops/numerics/fixed_point.h"
#include "reference_ops/ops/quantize/affine.h"

namespace opdiff::tfl {
namespace {

using enum ElementType;

bool runs_in_xnnpack(const Invocation& call) {
  return profile_of(call) == Profile::kXnnpack && info(output_type(call)).bits == 8;
}

// The optimised kernels round whole vectors in one way, and the elements left over in another.
int64_t vectorised(const Invocation& call, int64_t width) {
  return runs_optimized_kernels(call) ? call.inputs[0]->size() / width * width : 0;
}

Ints requantize(const Invocation& call, const Affine& out) {
  const Affine in = Affine::of_input(call, 0);
  const float ratio = in.scale / out.scale;
  const bool in_8_bits =
      runs_in_xnnpack(call) && in.type == out.type && ratio >= 0x1p-8F && ratio <= 0x1p7F;
  const Multiplier multiplier = Multiplier::of(static_cast<double>(in.scale) / out.scale);
  Ints results = call.inputs[0]->ints();
  const int64_t in_vectors =
      info(in.type).bits > 8 || info(out.type).bits > 8 ? 0 : vectorised(call, 16);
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
  require_type(x, "the input", {kFloat32, kInt8, kUint8, kInt16, kInt32});
  const bool widens = output_type(call) == kInt32 && (x.type() == kInt8 || x.type() == kInt16);
  OPDIFF_REQUIRE(has_quantized_output(call) || widens,
                 "the output must have 8 or 16 bits, but is {}", name_of(output_type(call)));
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
    const double left_over = runs_optimized_kernels(call) ? value / out.scale : real / out.scale;
    results.push_back(
        out.from_steps(in_vector ? std::nearbyint(real * (1 / out.scale)) : std::round(left_over)));
  }
  return {Tensor::from_ints(out.type, x.shape(), results)};
}

Bounds bound_quantize(const BoundInvocation& bounding) {
  const Shape shape = infer_quantize(bounding.call)[0].shape();
  const Affine out = Affine::of_output(bounding.call);
  const Grid grid = out.grid();
  const bool is_float = bounding.call.input(0).type() == kFloat32;
  const Affine in = is_float ? Affine{kFloat32} : Affine::of_input(bounding.call, 0);
  Intervals ranges = bounding.inputs[0]->ranges();
  for (Interval& range : ranges)
    range = grid.store(map_ends(range, [&](double q) { return in.real(q); }));
  return {out.covering(shape, std::move(ranges))};
}

// The quantisation of each element of the input. Weights may have a scale for each channel.
class ChannelAffines {
 public:
  explicit ChannelAffines(const Invocation& call) {
    const Tensor& x = call.input(0);
    const std::string& name = call.node.inputs.at(0);
    const Quantization& given = call.graph.declaration(name).quantization;
    if (x.type() == kFloat16 || given.scales.size() <= 1) {
      channels_ = {x.type() == kFloat16 ? Affine{kFloat16} : Affine::of_input(call, 0)};
      return;
    }
    const AroundAxis around(x.shape(), resolve_axis(given.axis, x.rank(), "quantized_dimension"));
    OPDIFF_REQUIRE(std::ssize(given.scales) == around.length,
                   "'{}' must have one scale or {}, but has {}", name, around.length,
                   given.scales.size());
    run_ = around.inner;
    for (size_t k = 0; k < given.scales.size(); ++k) {
      const Affine& channel =
          channels_.emplace_back(Affine{x.type(), given.scales[k], given.zero_points.at(k)});
      OPDIFF_REQUIRE(channel.scale > 0 && std::isfinite(channel.scale),
                     "the scale of '{}' must be finite and above 0, but is {}", name,
                     channel.scale);
    }
  }

  const Affine& operator[](int64_t position) const {
    return channels_[position / run_ % std::ssize(channels_)];
  }

 private:
  std::vector<Affine> channels_;
  int64_t run_ = 1;
};

Tensors infer_dequantize(const Invocation& call) {
  const Tensor& x = call.input(0);
  require_type(x, "the input", {kFloat16, kInt4, kInt8, kUint8, kInt16});
  return {Tensor::placeholder(kFloat32, x.shape())};
}

Tensors dequantize(const Invocation& call) {
  infer_dequantize(call);
  const Tensor& x = call.input(0);
  const ChannelAffines in(call);
  std::vector<double> reals = x.reals();
  for (int64_t i = 0; i < x.size(); ++i) reals[i] = in[i].real(reals[i]);
  return {Tensor::from_reals(kFloat32, x.shape(), reals)};
}

Bounds bound_dequantize(const BoundInvocation& bounding) {
  const Tensor nominal = dequantize(bounding.call)[0];
  const ChannelAffines in(bounding.call);
  const ErrorModel model = ErrorModel::of(kFloat32, bounding.precision);
  Intervals ranges = bounding.inputs[0]->ranges();
  for (int64_t i = 0; i < nominal.size(); ++i) {
    // Covers the forms q · scale − zero_point · scale, and low + steps · (high − low) / levels.
    const Grid grid = in[i].type == kFloat16 ? Grid{0, 0, 0} : in[i].grid();
    const Interval real = map_ends(ranges[i], [&](double q) { return in[i].real(q); });
    ranges[i] = model.store(widen(real, 4 * model.storage * (grid.highest - grid.lowest)), 2);
  }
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

#include "reference_ops/ops/matmul/tflite/weighted_layer.h"
#include "reference_ops/schema/lowering.h"

namespace opdiff::tfl {
namespace {

using enum ElementType;

// The relative error of a ratio of scales. Kernels may compute it and apply it in float32, and
// those with 64-bit sums keep 15 bits of it.
double ratio_error(const WeightedLayer& layer) {
  return layer.x.type() == kInt16 ? 0x1p-15 + 0x1p-22 : 0x1p-22;
}

// The real values of quantised weights or of their bias, whose channels lie on `axis`.
Intervals scaled_by_channel(const Bound& quantized, int64_t axis, int64_t zero_point,
                            const Floats& scales, double factor) {
  const int64_t inner = AroundAxis(quantized.nominal().shape(), axis).inner;
  Intervals ranges = quantized.ranges();
  for (size_t i = 0; i < ranges.size(); ++i) {
    ranges[i] = map_ends(ranges[i], [&](double q) { return q - static_cast<double>(zero_point); }) *
                Interval::point(factor * scales[i / inner % scales.size()]);
  }
  return ranges;
}

Bound real_weights(const WeightedLayer& layer, const BoundInvocation& bounding) {
  const Bound& weights = *bounding.inputs[layer.slots.weights];
  if (layer.arithmetic == WeightedLayer::Arithmetic::kFloat) return weights;
  Intervals ranges = scaled_by_channel(weights, layer.channel_axis, layer.weight_zero_point(),
                                       layer.weight_scales(), 1);
  // A hybrid kernel rounds its sum to float32, and the product of its two scales too.
  if (layer.arithmetic == WeightedLayer::Arithmetic::kHybrid) {
    const ErrorModel model = ErrorModel::of(kFloat32, bounding.precision);
    for (Interval& range : ranges) range = model.store(range, 2);
  }
  return {kFloat32, layer.weights.shape(), std::move(ranges)};
}

// The kernels take a bias to have the scale of the sum, whatever the file says.
Bound real_bias(const WeightedLayer& layer, const BoundInvocation& bounding) {
  const Bound& bias = *bounding.inputs[layer.slots.bias];
  if (layer.arithmetic != WeightedLayer::Arithmetic::kInteger) return bias;
  return {kFloat32, layer.bias->shape(),
          scaled_by_channel(bias, 0, 0, layer.weight_scales(),
                            Affine::of_input(layer.call, layer.slots.input).scale)};
}

// `rows` is the real input, as WeightedLayer::as_rows lays it out.
Bound real_sums(const WeightedLayer& layer, const BoundInvocation& bounding, const Bound& rows) {
  const WeightedLayer::OnnxForm& onnx = layer.onnx;
  Bounds inputs{rearranged(rows, onnx.input),
                rearranged(real_weights(layer, bounding), onnx.weights)};
  if (layer.bias) inputs.push_back(real_bias(layer, bounding));
  Bound sums =
      rearranged(bound_as_onnx(bounding, onnx.op_type, inputs, onnx.attributes), onnx.result);
  sums.summed_terms = layer.terms;
  return sums;
}

Bound real_rows(const WeightedLayer& layer, const BoundInvocation& bounding) {
  return rearranged(real_input(bounding, layer.slots.input), layer.as_rows);
}

// Integer sums are exact, so known operands leave only the rescaling in doubt.
Intervals real_integer_sums(const WeightedLayer& layer, const BoundInvocation& bounding) {
  const auto is_exact = [](const Bound* input) { return !input || input->exact(); };
  const Precision& precision = bounding.precision;
  if (!std::ranges::all_of(bounding.inputs, is_exact) || precision.storage || precision.accumulator)
    return real_sums(layer, bounding, real_rows(layer, bounding)).ranges();
  const double input_scale = Affine::of_input(layer.call, layer.slots.input).scale;
  const Floats scales = layer.weight_scales();
  Intervals reals;
  reals.reserve(element_count(layer.shape));
  for_each_integer_row(layer, [&](std::span<int64_t> sums) {
    for (size_t k = 0; k < sums.size(); ++k)
      reals.push_back(Interval::point(static_cast<double>(sums[k]) * input_scale * scales[k]));
  });
  return reals;
}

Bound bound_integer_layer(const WeightedLayer& layer, const BoundInvocation& bounding) {
  Intervals reals = real_integer_sums(layer, bounding);
  const double error = ratio_error(layer);
  for (Interval& real : reals) real = widen(real, error * real.magnitude());
  return bound_result(layer.call,
                      Bound(Tensor::placeholder(kFloat32, layer.shape), std::move(reals)));
}

bool holds_all_of(const Bound& bound, const Tensor& values) {
  for (int64_t i = 0; i < values.size(); ++i) {
    if (!bound.range(i).contains(values.real_at(i))) return false;
  }
  return true;
}

// Runtimes disagree on how to quantise the input: some give each pixel of an image a scale of its
// own, and some do not quantise at all. A result must follow one of these ways throughout. Where
// the result is not known, it may follow any.
Bound bound_hybrid_layer(const WeightedLayer& layer, const BoundInvocation& bounding) {
  using enum RowQuantization;
  const ErrorModel model = ErrorModel::of(kFloat32, bounding.precision);
  const Bound rows = real_rows(layer, bounding);
  const Shape& shape = rows.nominal().shape();
  const int64_t width = rows.nominal().size() / std::max<int64_t>(shape[0], 1);
  using Way = std::pair<RowQuantization, int64_t>;  // with the number of values that share a scale
  const Way usual{layer.row_quantization, width};
  const auto quantizing = [&](Way way) {
    const Bound through(kFloat32, shape,
                        through_int8(rows.loaded(model), way.second, way.first, model));
    return bound_result(layer.call, real_sums(layer, bounding, through));
  };
  const Tensor* observed = bounding.observed_as(0, kFloat32, layer.shape);
  Bound own = quantizing(usual);
  if (observed && holds_all_of(own, *observed)) return own;
  Intervals any = own.ranges();
  for (const Way& way : std::set<Way>{{kAsymmetric, width},
                                      {kSymmetric, width},
                                      {kNone, width},
                                      {kAsymmetric, shape.back()}}) {
    if (way == usual) continue;
    Bound other = quantizing(way);
    if (observed && holds_all_of(other, *observed)) return other;
    for (int64_t i = 0; i < std::ssize(any); ++i) any[i] = hull(any[i], other.range(i));
  }
  return observed ? own : Bound(own.nominal(), std::move(any));
}

}  // namespace

Bound bound_layer(const WeightedLayer& layer, const BoundInvocation& bounding) {
  using enum WeightedLayer::Arithmetic;
  if (layer.arithmetic == kInteger) return bound_integer_layer(layer, bounding);
  if (layer.arithmetic == kHybrid) return bound_hybrid_layer(layer, bounding);
  return bound_result(layer.call, real_sums(layer, bounding, real_rows(layer, bounding)));
}

}  // namespace opdiff::tfl

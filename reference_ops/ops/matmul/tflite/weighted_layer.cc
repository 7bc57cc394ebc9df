#include "reference_ops/ops/matmul/tflite/weighted_layer.h"

#include "reference_ops/core/gather.h"
#include "reference_ops/ops/transpose/transpose.h"
#include "reference_ops/schema/lowering.h"

namespace opdiff::tfl {
namespace {

using enum ElementType;

// TensorType's number for int32, which quantized_bias_type may hold.
constexpr int64_t kInt32BiasType = 2;

bool are_weights_for(ElementType data, ElementType weights, std::optional<ElementType> other) {
  if (data == kUint8) return weights == kUint8;
  if (weights == other) return weights != kInt16 || data == kInt16;
  return weights == kInt8 || (weights == kFloat32 && data == kFloat32);
}

const Quantization& quantization_of_weights(const WeightedLayer& layer) {
  return layer.call.graph.declaration(layer.call.node.inputs.at(layer.slots.weights)).quantization;
}

Tensor float_layer(const WeightedLayer& layer) {
  const WeightedLayer::OnnxForm& onnx = layer.onnx;
  Tensors inputs{onnx.input(layer.as_rows(layer.x)), onnx.weights(layer.weights)};
  if (layer.bias) inputs.push_back(*layer.bias);
  return onnx.result(run_as_onnx(layer.call, onnx.op_type, inputs, onnx.attributes)[0]);
}

// Each exact sum is scaled and added to its bias in float64, and then rounded to float32.
Tensor hybrid_layer(const WeightedLayer& layer) {
  const Floats weight_scales = layer.weight_scales();
  const Steps weights = steps_of(layer.weights, layer.weight_zero_point());
  Tensor result(kFloat32, layer.shape);
  if (result.size() == 0) return result;
  const Tensor rows = layer.as_rows(layer.x);
  const int64_t count = rows.shape()[0];
  const int64_t width = rows.size() / count;
  Steps x;
  std::vector<double> row_scales;
  for (int64_t row = 0; row < count; ++row) {
    const std::span<const float> reals = rows.values<float>().subspan(row * width, width);
    const Int8Row quantized = quantize_row({reals.begin(), reals.end()}, layer.row_quantization);
    for (const double steps : quantized.steps)
      x.push_back(static_cast<int16_t>(std::isnan(steps) ? 0 : steps));
    row_scales.push_back(quantized.scale);
  }
  int64_t at = 0;
  layer.integer_sums(x, weights, [&](std::span<int64_t> sums) {
    const double row_scale = row_scales[at / (result.size() / count)];
    for (int64_t channel = 0; channel < layer.channels(); ++channel) {
      result.set_real(
          at++, std::fma(static_cast<double>(sums[channel]), row_scale * weight_scales[channel],
                         layer.bias ? layer.bias->real_at(channel) : 0));
    }
  });
  return result;
}

Tensor integer_layer(const WeightedLayer& layer) {
  Requantizer output(layer.call, layer.shape, Affine::of_input(layer.call, layer.slots.input).scale,
                     layer.weight_scales(), layer.rescaling(layer));
  for_each_integer_row(layer, [&](std::span<int64_t> sums) { output.add_row(sums); });
  return output.result();
}

}  // namespace

Rearrangement reshaping_to(Shape shape) {
  return [shape = std::move(shape)](const Tensor& tensor) { return tensor.reshaped(shape); };
}

Rearrangement transposing_by(Ints perm) {
  return [perm = std::move(perm)](const Tensor& tensor) { return transpose(tensor, perm); };
}

Bound rearranged(const Bound& bound, const Rearrangement& rearrange) {
  Tensor nominal = rearrange(bound.nominal());
  if (bound.exact()) return Bound(std::move(nominal));
  const Tensor sources = rearrange(counting_tensor(bound.nominal().shape()));
  Intervals ranges;
  ranges.reserve(sources.size());
  for (const int64_t source : sources.values<int64_t>()) ranges.push_back(bound.range(source));
  return {std::move(nominal), std::move(ranges)};
}

WeightedLayer::WeightedLayer(const Invocation& invocation, Slots where,
                             std::optional<ElementType> other_weights)
    : call(invocation),
      slots(where),
      x(call.input(slots.input)),
      weights(call.input(slots.weights)),
      bias(call.optional_input(slots.bias)),
      arithmetic(x.type() != kFloat32         ? Arithmetic::kInteger
                 : weights.type() != kFloat32 ? Arithmetic::kHybrid
                                              : Arithmetic::kFloat) {
  require_type(x, "the input", {kFloat32, kInt8, kUint8, kInt16});
  OPDIFF_REQUIRE(are_weights_for(x.type(), weights.type(), other_weights),
                 "with {} input, the weights cannot be {}", name_of(x.type()),
                 name_of(weights.type()));
  OPDIFF_REQUIRE(weights.size() > 0, "the weights must not be empty, but have shape {}",
                 to_text(weights.shape()));
  if (bias && x.type() == kInt16) {
    require_type(*bias, "the bias", {kInt32, kInt64});
  } else if (bias) {
    require_type(*bias, "the bias", {x.type() == kFloat32 ? kFloat32 : kInt32});
  }
}

void WeightedLayer::set_result(Shape result_shape, int64_t channel_axis_of_weights) {
  shape = std::move(result_shape);
  channel_axis = channel_axis_of_weights;
  element_count(shape);
  OPDIFF_REQUIRE(!bias || bias->shape() == Shape{channels()},
                 "the bias must have shape [{}], but has {}", channels(), to_text(bias->shape()));
}

bool WeightedLayer::is_per_channel() const {
  return quantization_of_weights(*this).scales.size() > 1;
}

Floats WeightedLayer::weight_scales() const {
  const Quantization& given = quantization_of_weights(*this);
  const bool is_per_tensor = given.scales.size() == 1;
  OPDIFF_REQUIRE(is_per_tensor || weights.type() != kUint8,
                 "uint8 weights must have one scale, but have {}", given.scales.size());
  OPDIFF_REQUIRE(
      is_per_tensor || (std::ssize(given.scales) == channels() && given.axis == channel_axis),
      "the weights must have one scale, or {} on axis {}, but have {} on axis {}", channels(),
      channel_axis, given.scales.size(), given.axis);
  for (const float scale : given.scales) {
    OPDIFF_REQUIRE(scale > 0 && std::isfinite(scale),
                   "the scales of the weights must be finite and above 0, but one is {}", scale);
  }
  return is_per_tensor ? Floats(channels(), given.scales[0]) : given.scales;
}

int64_t WeightedLayer::weight_zero_point() const {
  if (weights.type() == kUint8 || (allows_weight_zero_point && x.type() == kInt8))
    return Affine::of_input(call, slots.weights).zero_point;
  for (const int64_t zero_point : quantization_of_weights(*this).zero_points)
    OPDIFF_REQUIRE(zero_point == 0, "the zero point of the weights must be 0, but is {}",
                   zero_point);
  return 0;
}

bool WeightedLayer::has_constant_parameters() const {
  const auto is_constant = [&](size_t slot) {
    return call.graph.constants.contains(call.node.inputs.at(slot));
  };
  return is_constant(slots.weights) && (!bias || is_constant(slots.bias));
}

bool WeightedLayer::has_64_bit_sums() const {
  if (x.type() != kInt16) return false;
  return bias ? bias->type() == kInt64
              : call.node.get<int64_t>("quantized_bias_type", 0) != kInt32BiasType;
}

void WeightedLayer::require_kernel(bool has_one, std::string_view for_what) const {
  OPDIFF_REQUIRE(has_one, "profile {} has no {} with {}", name_of(profile_of(call)),
                 without_prefix(call.node.op_type), for_what);
}

RowQuantization row_quantization_of(const Node& node) {
  return flag_of(node, "asymmetric_quantize_inputs") ? RowQuantization::kAsymmetric
                                                     : RowQuantization::kSymmetric;
}

AttributeRule quantized_bias_type_rule() {
  return {.name = "quantized_bias_type", .default_value = 0};
}

void for_each_integer_row(const WeightedLayer& layer, const RowOfSums& take) {
  const Affine in = Affine::of_input(layer.call, layer.slots.input);
  OPDIFF_REQUIRE(in.type != kInt16 || in.zero_point == 0,
                 "the zero point of an int16 input must be 0, but is {}", in.zero_point);
  const Steps weights = steps_of(layer.weights, layer.weight_zero_point());
  if (element_count(layer.shape) == 0) return;
  Ints bias = layer.bias ? layer.bias->ints() : Ints{};
  // The kernels take 64-bit sums to have 48 bits.
  for (int64_t& term : bias) term = saturate(term, 48);
  layer.integer_sums(steps_of(layer.as_rows(layer.x), in.zero_point), weights,
                     [&](std::span<int64_t> sums) {
                       for (size_t k = 0; k < bias.size(); ++k) sums[k] += bias[k];
                       take(sums);
                     });
}

Tensor evaluate_layer(const WeightedLayer& layer) {
  using enum WeightedLayer::Arithmetic;
  if (layer.arithmetic == kInteger) return integer_layer(layer);
  return float_result(layer.call,
                      layer.arithmetic == kHybrid ? hybrid_layer(layer) : float_layer(layer));
}

Operator weighing(WeightedLayer (*plan)(const Invocation&), Operator op) {
  const auto checked = [plan](const Invocation& call) {
    WeightedLayer layer = plan(call);
    const ElementType in = layer.x.type();
    const ElementType out = output_type(call);
    OPDIFF_REQUIRE(out == in, "the output must be {} like the input, but is {}", name_of(in),
                   name_of(out));
    return layer;
  };
  op.kind = OperatorKind::kSumOfProducts;
  op.infer = [checked](const Invocation& call) {
    const WeightedLayer layer = checked(call);
    return Tensors{Tensor::placeholder(layer.x.type(), layer.shape)};
  };
  op.evaluate = [checked](const Invocation& call) {
    return Tensors{evaluate_layer(checked(call))};
  };
  op.bound = [checked](const BoundInvocation& bounding) {
    return Bounds{bound_layer(checked(bounding.call), bounding)};
  };
  return op;
}

}  // namespace opdiff::tfl

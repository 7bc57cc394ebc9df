#include <functional>

#include "reference_ops/numerics/fixed_point.h"
#include "reference_ops/ops/quantize/affine.h"
#include "reference_ops/schema/lowering.h"

namespace opdiff::tfl {
namespace {

using enum ElementType;

struct Layer {
  explicit Layer(const Invocation& call)
      : x(call.input(0)), weights(call.input(1)), bias(call.optional_input(2)) {
    require_type(x, "the input", {kFloat32, kInt8});
    require_same_type(x, "the input", weights, "the weights");
    OPDIFF_REQUIRE(
        weights.rank() == 2 && weights.size() > 0 && x.size() % weights.shape()[1] == 0,
        "the weights must be a matrix whose rows divide the input, {}, but have shape {}",
        to_text(x.shape()), to_text(weights.shape()));
    units = weights.shape()[0];
    depth = weights.shape()[1];
    rows = x.size() / depth;
    if (bias) require_type(*bias, "the bias", {x.type() == kInt8 ? kInt32 : kFloat32});
    OPDIFF_REQUIRE(!bias || bias->shape() == Shape{units},
                   "the bias must have shape [{}], but has {}", units, to_text(bias->shape()));
    shape = {rows, units};
    element_count(shape);
    if (!flag_of(call.node, "keep_num_dims")) return;
    OPDIFF_REQUIRE(x.rank() > 0 && x.shape().back() == depth,
                   "with keep_num_dims, the input's last axis must be {}, but its shape is {}",
                   depth, to_text(x.shape()));
    shape = x.shape();
    shape.back() = units;
  }

  const Tensor& x;
  const Tensor& weights;
  const Tensor* bias;
  int64_t rows = 0;
  int64_t units = 0;
  int64_t depth = 0;
  Shape shape;
};

const Attributes kGemm{{"transB", int64_t{1}}};

// The function that takes one unit's integer sum to steps of the output, as the profile rounds it.
std::function<int64_t(int64_t)> rescaler(Profile profile, float in, float weight, float out,
                                         bool per_channel) {
  const double exact = static_cast<double>(in) * weight / out;
  const bool in_float =
      !per_channel && (profile == Profile::kTflite214 || profile == Profile::kCmsisNn);
  const Multiplier multiplier =
      Multiplier::of(in_float ? static_cast<double>(in * weight) / out : exact);
  switch (profile) {
    case Profile::kLitert:
      return [=](int64_t sum) { return std::llround(static_cast<double>(sum) * exact); };
    case Profile::kLitertOptimized:
      return [=](int64_t sum) { return multiplier.times_ties_up(sum); };
    case Profile::kXnnpack:
      return
          [=](int64_t sum) { return std::llrint(static_cast<float>(sum) * (in * weight / out)); };
    default:
      return [=](int64_t sum) { return multiplier.times(sum); };
  }
}

Tensor quantized_layer(const Invocation& call, const Layer& layer) {
  const Affine in = Affine::of_input(call, 0);
  const Floats scales = channel_scales(call, 1);
  const bool per_channel =
      call.graph.declaration(call.node.inputs[1]).quantization.scales.size() > 1;
  const Ints x = layer.x.ints();
  const Ints weights = layer.weights.ints();
  Ints steps(layer.rows * layer.units);
  for (int64_t unit = 0; unit < layer.units; ++unit) {
    const auto rescale = rescaler(profile_of(call), in.scale, scales[unit],
                                  Affine::of_output(call).scale, per_channel);
    for (int64_t row = 0; row < layer.rows; ++row) {
      int64_t sum = layer.bias ? layer.bias->int_at(unit) : 0;
      for (int64_t k = 0; k < layer.depth; ++k) {
        sum += weights[unit * layer.depth + k] * (x[row * layer.depth + k] - in.zero_point);
      }
      steps[row * layer.units + unit] = rescale(static_cast<int32_t>(sum));
    }
  }
  return quantized_result(call, layer.shape, std::move(steps));
}

Tensors infer_layer(const Invocation& call) {
  const Layer layer(call);
  const bool is_quantized = layer.x.type() == kInt8;
  return {Tensor::placeholder(is_quantized ? Affine::of_output(call).type : kFloat32, layer.shape)};
}

Tensors evaluate_layer(const Invocation& call) {
  const Layer layer(call);
  if (layer.x.type() == kInt8) return {quantized_layer(call, layer)};
  Tensors inputs{layer.x.reshaped({layer.rows, layer.depth}), layer.weights};
  if (layer.bias) inputs.push_back(*layer.bias);
  return {float_result(call, run_as_onnx(call, "Gemm", inputs, kGemm)[0].reshaped(layer.shape))};
}

// The kernels take a bias to have the scale of the sum, whatever the file says.
Bound real_parameter(const BoundInvocation& bounding, size_t slot) {
  const Tensor& values = *bounding.call.inputs[slot];
  if (values.type() == kFloat32) return *bounding.inputs[slot];
  const Floats scales = channel_scales(bounding.call, 1);
  const double factor = slot == 2 ? Affine::of_input(bounding.call, 0).scale : 1;
  Intervals ranges = bounding.inputs[slot]->ranges();
  for (size_t i = 0; i < ranges.size(); ++i) {
    ranges[i] = ranges[i] * Interval::point(factor * scales[i * scales.size() / ranges.size()]);
  }
  return {kFloat32, values.shape(), std::move(ranges)};
}

Bounds bound_layer(const BoundInvocation& bounding) {
  const Layer layer(bounding.call);
  Bounds inputs{Bound(kFloat32, {layer.rows, layer.depth}, real_input(bounding, 0).ranges()),
                real_parameter(bounding, 1)};
  if (layer.bias) inputs.push_back(real_parameter(bounding, 2));
  Bound sums(kFloat32, layer.shape, bound_as_onnx(bounding, "Gemm", inputs, kGemm).ranges());
  sums.summed_terms = layer.depth;
  return {bound_result(bounding.call, sums)};
}

}  // namespace

Operators fully_connected_operators() {
  using enum OperandRole;
  return {
      {.op_type = "tfl.FULLY_CONNECTED",
       .family = "matmul",
       .kind = OperatorKind::kSumOfProducts,
       .inputs = {{"input", kData}, {"weights", kWeights}, {"bias", kBias, Arity::kOptional}},
       .attributes = {fused_activation_rule(),
                      {.name = "keep_num_dims", .default_value = 0},
                      {.name = "asymmetric_quantize_inputs", .default_value = 0}},
       .infer = infer_layer,
       .evaluate = evaluate_layer,
       .bound = bound_layer},
  };
}

}  // namespace opdiff::tfl

#include "reference_ops/ops/conv/tflite/integer_conv.h"

namespace opdiff::tfl {
namespace {

using enum ElementType;

// What the kernels of one convolution do, where they differ between operators.
struct ConvKernels {
  SumRounding optimized;  // of LiteRT's optimised kernel with 32-bit sums
  bool runs_in_xnnpack;   // given 8-bit data, and 8-bit weights that are constant
};

Rescaling conv_rescaling(const WeightedLayer& layer, ConvKernels kernels) {
  using enum SumRounding;
  const Profile profile = profile_of(layer.call);
  const ElementType type = layer.x.type();
  const bool is_int4 = layer.weights.type() == kInt4;
  layer.require_kernel(!is_micro(profile) || type != kUint8, "uint8 data");
  layer.require_kernel(
      !is_int4 || type != kInt16 || !(is_micro(profile) || profile == Profile::kTflite214),
      "int16 data and int4 weights");
  if (layer.has_64_bit_sums()) return {.rounding = kShortMultiplier, .has_64_bit_sums = true};
  if (profile == Profile::kXnnpack && kernels.runs_in_xnnpack && type != kInt16 && !is_int4 &&
      layer.has_constant_parameters())
    return {kFloat32};
  return {runs_optimized_kernels(layer.call) ? kernels.optimized : kDouble,
          type == kUint8 && multiplies_tensor_scales_in_float32(profile)};
}

WeightedLayer layer_on_images(const Invocation& call, WeightedLayer::Slots slots,
                              std::optional<ElementType> other_weights) {
  WeightedLayer layer(call, slots, other_weights);
  require_images(layer.x, "the input");
  require_images(layer.weights, "the weights");
  layer.row_quantization = RowQuantization::kAsymmetric;
  return layer;
}

// The geometry of a convolution that is not transposed.
IntegerConv forward_conv(const WeightedLayer& layer, int64_t channels, int64_t groups) {
  const Shape& x = layer.x.shape();
  const Shape& w = layer.weights.shape();
  const ImageWindow window = image_window(layer.call.node, x, w[1], w[2]);
  return {.input = x,
          .result = {x[0], window[0].windows, window[1].windows, channels},
          .window = window,
          .groups = groups,
          .is_plain = layer.call.options.definition_only};
}

// `weights_to_onnx` is the permutation that lays the weights out for the ONNX operator.
WeightedLayer::OnnxForm onnx_conv(const IntegerConv& conv, const Ints& weights_to_onnx) {
  Attributes attributes = onnx_attributes_of(conv.window);
  attributes.emplace("group", conv.groups);
  if (conv.is_transposed) {
    // The result may go on past the last window, by less than a stride.
    Ints beyond;
    for (const pool::WindowAxis& axis : conv.window) {
      const int64_t covered = (axis.windows - 1) * axis.stride + axis.kernel;
      beyond.push_back(std::max<int64_t>(axis.length - covered, 0));
    }
    attributes.emplace("output_padding", beyond);
  }
  return {conv.is_transposed ? "ConvTranspose" : "Conv", std::move(attributes),
          transposing_by(kChannelsFirst), transposing_by(weights_to_onnx),
          transposing_by(kChannelsLast)};
}

WeightedLayer plan_conv_2d(const Invocation& call) {
  WeightedLayer layer = layer_on_images(call, {}, kInt4);
  const Shape& w = layer.weights.shape();
  const int64_t channels = layer.x.shape()[3];
  OPDIFF_REQUIRE(channels % w[3] == 0 && w[0] % (channels / w[3]) == 0,
                 "the weights must divide the input's {} channels and their own filters into equal "
                 "groups, but have shape {}",
                 channels, to_text(w));
  const IntegerConv conv = forward_conv(layer, w[0], channels / w[3]);
  layer.set_result(conv.result, 0);
  layer.terms = w[1] * w[2] * w[3];
  if (layer.arithmetic == WeightedLayer::Arithmetic::kHybrid && conv.groups == 1) {
    const Floats scales = layer.weight_scales();
    if (std::ranges::count(scales, scales[0]) == w[0])
      layer.row_quantization = RowQuantization::kSymmetric;
  }
  layer.onnx = onnx_conv(conv, kChannelsFirst);
  layer.integer_sums = std::bind_front(&IntegerConv::dense_sums, conv);
  // LiteRT leaves groups to its reference kernel.
  layer.rescaling = [is_grouped = conv.groups > 1](const WeightedLayer& own) {
    return conv_rescaling(
        own, {is_grouped ? SumRounding::kDouble : SumRounding::kTiesUp, own.bias != nullptr});
  };
  return layer;
}

Rescaling depthwise_conv_rescaling(const WeightedLayer& layer) {
  const ElementType type = layer.x.type();
  const int64_t multiplier = layer.channels() / layer.x.shape()[3];
  const bool states_multiplier =
      attribute_of<int64_t>(layer.call.node, "depth_multiplier") == multiplier;
  OPDIFF_REQUIRE(type != kInt16 || (layer.has_64_bit_sums() && layer.weights.type() == kInt8),
                 "with int16 input, the weights must be int8 and any bias int64");
  // The other kernels go by the shapes, and ignore the option.
  layer.require_kernel(states_multiplier || !(is_micro(profile_of(layer.call)) || type == kInt16),
                       "a depth_multiplier that does not fit its shapes");
  return conv_rescaling(
      layer, {type == kInt8 ? SumRounding::kTiesUpInBlocksOf8Channels : SumRounding::kDouble,
              layer.bias && states_multiplier});
}

WeightedLayer plan_depthwise_conv_2d(const Invocation& call) {
  WeightedLayer layer = layer_on_images(call, {}, kInt4);
  const Shape& w = layer.weights.shape();
  const int64_t channels = layer.x.shape()[3];
  OPDIFF_REQUIRE(w[0] == 1 && w[3] % channels == 0,
                 "the weights must have shape [1,height,width,a multiple of {}], but have {}",
                 channels, to_text(w));
  const IntegerConv conv = forward_conv(layer, w[3], channels);
  layer.set_result(conv.result, 3);
  layer.terms = w[1] * w[2];
  layer.onnx = onnx_conv(conv, {3, 0, 1, 2});
  layer.integer_sums = std::bind_front(&IntegerConv::depthwise_sums, conv);
  layer.rescaling = depthwise_conv_rescaling;
  return layer;
}

Rescaling transpose_conv_rescaling(const WeightedLayer& layer, const ImageWindow& window) {
  const Invocation& call = layer.call;
  layer.require_kernel(
      !is_micro(profile_of(call)) || layer.x.type() != kInt16 || layer.has_64_bit_sums(),
      "int16 data and 32-bit sums");
  // TFLite 2.14 knows from the bias alone that the sums are wide.
  if (profile_of(call) == Profile::kTflite214 && layer.x.type() == kInt16 && !layer.bias)
    return {SumRounding::kDouble};
  const bool leaves_gaps =
      has_same_padding(call.node) &&
      std::ranges::any_of(window, [](const auto& axis) { return axis.kernel < axis.stride; });
  return conv_rescaling(layer,
                        {layer.x.type() == kUint8 ? SumRounding::kTiesUpInBlocksOf16
                                                  : SumRounding::kTiesUpInBlocksOf8Channels,
                         !leaves_gaps && call.graph.constants.contains(call.node.inputs[0])});
}

WeightedLayer plan_transpose_conv(const Invocation& call) {
  WeightedLayer layer = layer_on_images(call, {.input = 2, .weights = 1, .bias = 3}, {});
  const Shape& x = layer.x.shape();
  const Shape& w = layer.weights.shape();
  const Shape result = call.list_input(0);
  OPDIFF_REQUIRE(w[3] == x[3], "the input has {} channels, but the weights have shape {}", x[3],
                 to_text(w));
  OPDIFF_REQUIRE(result.size() == 4 && result[0] == x[0] && result[1] > 0 && result[2] > 0 &&
                     result[3] == w[0],
                 "output_shape must be [{},height,width,{}], but is {}", x[0], w[0],
                 to_text(result));
  layer.set_result(result, 0);
  const ImageWindow window = image_window(call.node, result, w[1], w[2]);
  OPDIFF_REQUIRE(window[0].windows == x[1] && window[1].windows == x[2],
                 "output_shape {} needs an input of {} by {} pixels, but the input has shape {}",
                 to_text(result), window[0].windows, window[1].windows, to_text(x));
  const IntegerConv conv{x, result, window, true, 1, call.options.definition_only};
  layer.terms = x[3];
  for (const pool::WindowAxis& axis : window) layer.terms *= (axis.kernel - 1) / axis.stride + 1;
  layer.onnx = onnx_conv(conv, {3, 0, 1, 2});
  layer.integer_sums = std::bind_front(&IntegerConv::dense_sums, conv);
  layer.rescaling = [window](const WeightedLayer& own) {
    return transpose_conv_rescaling(own, window);
  };
  return layer;
}

std::vector<AttributeRule> dilated_window_rules(AttributeRule own) {
  return image_window_rules({{.name = "dilation_h_factor", .default_value = 1},
                             {.name = "dilation_w_factor", .default_value = 1},
                             std::move(own)});
}

}  // namespace

Operators conv_operators() {
  using enum OperandRole;
  const InputRule input{"input", kData};
  const InputRule weights{"weights", kWeights};
  const InputRule bias{"bias", kBias, Arity::kOptional};
  return {weighing(plan_conv_2d, {.op_type = "tfl.CONV_2D",
                                  .family = "conv",
                                  .inputs = {input, weights, bias},
                                  .attributes = dilated_window_rules(quantized_bias_type_rule())}),
          weighing(plan_depthwise_conv_2d, {.op_type = "tfl.DEPTHWISE_CONV_2D",
                                            .family = "conv",
                                            .inputs = {input, weights, bias},
                                            .attributes = dilated_window_rules(
                                                {.name = "depth_multiplier", .default_value = 0})}),
          weighing(plan_transpose_conv,
                   {.op_type = "tfl.TRANSPOSE_CONV",
                    .family = "conv_transpose",
                    .inputs = {{"output_shape", kSetting}, weights, input, bias},
                    .attributes = image_window_rules({quantized_bias_type_rule()})})};
}

}  // namespace opdiff::tfl

#include "fuzz/case/key_parts.h"
#include "fuzz/faults/common.h"
#include "fuzz/faults/precision.h"
#include "fuzz/ops/builtins/layers.h"
#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

using enum ElementType;

Shape conv_input_shape(const TfliteBuilder& builder, const std::string& x) {
  require_numbers(builder, x);
  Shape shape = builder.shape(x);
  OPDIFF_REQUIRE(shape.size() == 4, "its input must have rank 4, but has shape {}", to_text(shape));
  return shape;
}

Shape conv_weights_shape(const Stage& stage, int64_t filters, int64_t channels) {
  return {filters, stage.integer("kernel_h"), stage.integer("kernel_w"), channels};
}

std::string add_conv_2d(TfliteBuilder& builder, const Stage& stage, const std::string& x) {
  const int64_t channels = conv_input_shape(builder, x)[3];
  const int64_t groups = stage.integer("groups");
  OPDIFF_REQUIRE(groups > 0 && channels % groups == 0, "groups must divide the {} channels",
                 channels);
  const LayerParameters layer(
      builder, stage, x,
      {.shape = conv_weights_shape(stage, stage.integer("n"), channels / groups),
       .needs_bias = true});
  return builder.add("CONV_2D", {x, layer.weights, layer.bias}, builder.ranging(-3, 3),
                     with_window_options(layer.options, stage));
}

std::string add_depthwise_conv_2d(TfliteBuilder& builder, const Stage& stage,
                                  const std::string& x) {
  const int64_t multiplier = stage.integer("depth_multiplier");
  const int64_t filters = element_count(Shape{conv_input_shape(builder, x)[3], multiplier});
  OPDIFF_REQUIRE(builder.is_quantized() || !stage.has("weights") ||
                     stage.text("weights") == "float16" ||
                     (stage.text("weights") == "int8" && stage.has("per_channel")),
                 "its hybrid form needs weights=int8 and per_channel=1");
  LayerParameters layer(builder, stage, x, {conv_weights_shape(stage, 1, filters), 3, true});
  layer.options.emplace("depth_multiplier", multiplier);
  return builder.add("DEPTHWISE_CONV_2D", {x, layer.weights, layer.bias}, builder.ranging(-3, 3),
                     with_window_options(layer.options, stage));
}

// The shortest result whose windows number `inputs`.
int64_t shortest_transposed_length(const Stage& stage, char axis, int64_t inputs) {
  const int64_t stride = stage.integer(fmt::format("stride_{}", axis));
  const int64_t last = stage.has("valid") ? stage.integer(fmt::format("kernel_{}", axis)) : 1;
  return element_count(Shape{inputs - 1, stride}) + element_count(Shape{last});
}

std::string add_transpose_conv(TfliteBuilder& builder, const Stage& stage, const std::string& x) {
  const Shape in = conv_input_shape(builder, x);
  const LayerParameters layer(builder, stage, x,
                              {conv_weights_shape(stage, stage.integer("n"), in[3])});
  const Ints padding = stage.ints("output_padding");
  OPDIFF_REQUIRE(padding.empty() || padding.size() == 2, "output_padding must have 2 entries");
  Shape out{in[0], 0, 0, stage.integer("n")};
  for (const size_t k : {0, 1}) {
    const char axis = k == 0 ? 'h' : 'w';
    const int64_t stride = stage.integer(fmt::format("stride_{}", axis));
    const int64_t usual = stage.has("valid") ? 0 : stride - 1;
    const int64_t extra = padding.empty() ? usual : padding[k];
    out[k + 1] = shortest_transposed_length(stage, axis, in[k + 1]);
    OPDIFF_REQUIRE(extra >= 0 && extra < stride, "output_padding must lie below the strides");
    out[k + 1] += extra;
  }
  element_count(out);
  Strings inputs{builder.int32s({4}, out), layer.weights, x};
  if (!layer.bias.empty()) inputs.push_back(layer.bias);
  return builder.add("TRANSPOSE_CONV", inputs, builder.ranging(-3, 3),
                     with_window_options(layer.options, stage));
}

void read_conv(const NodeWithValues& source, size_t x, size_t bias, Stage& stage) {
  const Tensor& weights = source.input(1);
  stage.set("kernel_h", weights.shape()[1]);
  stage.set("kernel_w", weights.shape()[2]);
  read_window(source.node, stage);
  read_layer_parameters(source.input(x), weights,
                        source.node.has_input(bias) ? &source.input(bias) : nullptr, stage);
  // This is how the converter quantises convolutions.
  stage.set_flag("per_channel", weights.type() == kInt8 || weights.type() == kInt4);
}

void read_conv_2d(const NodeWithValues& source, Stage& stage) {
  read_conv(source, 0, 2, stage);
  stage.set("n", source.input(1).shape()[0]);
  stage.set("groups", source.input(0).shape()[3] / source.input(1).shape()[3]);
}

void read_transpose_conv(const NodeWithValues& source, Stage& stage) {
  read_conv(source, 2, 3, stage);
  const Shape& in = source.input(2).shape();
  const Ints out = source.input(0).ints();
  stage.set("n", out[3]);
  for (const char* key : {"stride_h", "stride_w"})
    stage.set(key, source.node.required<int64_t>(key));
  stage.set("output_padding", Ints{out[1] - shortest_transposed_length(stage, 'h', in[1]),
                                   out[2] - shortest_transposed_length(stage, 'w', in[2])});
}

void draw_any_conv(Draw& draw, ElementType type, Stage& stage) {
  draw_window(draw, stage);
  stage.set("kernel_h", draw_kernel_length(draw));
  stage.set("kernel_w", draw.percent(60) ? stage.integer("kernel_h") : draw_kernel_length(draw));
  draw_layer_parameters(draw, type, stage);
}

void draw_forward_conv(Draw& draw, ElementType type, Stage& stage) {
  draw_any_conv(draw, type, stage);
  for (const char* key : {"dilation_h_factor", "dilation_w_factor"}) {
    if (draw.rare_feature()) stage.set(key, draw.between(2, 3));
  }
  if (builtin_of(stage) == "DEPTHWISE_CONV_2D") {
    if (draw.feature()) stage.set("depth_multiplier", draw.pick({2, 2, 3, 8}));
    stage.erase("bias_type");
    return;
  }
  const int64_t groups = draw.rare_feature() ? draw.between(2, 4) : 1;
  Shape shape = stage.ints("shape");
  shape[3] = round_up(shape[3], groups);
  stage.set("shape", shape);
  stage.set("n", round_up(std::min<int64_t>(draw.length(), 35), groups));
  if (groups > 1) stage.set("groups", groups);
}

void draw_transpose_conv(Draw& draw, ElementType type, Stage& stage) {
  draw_any_conv(draw, type, stage);
  const Ints strides{stage.integer("stride_h"), stage.integer("stride_w")};
  Shape shape = stage.ints("shape");
  for (const size_t k : {0, 1}) shape[k + 1] = std::min(shape[k + 1], 12 / strides[k]);
  stage.set("shape", shape);
  stage.set("n", std::min<int64_t>(draw.length(), 19));
  if (draw.feature())
    stage.set("output_padding", Ints{draw.below(strides[0]), draw.below(strides[1])});
}

void observe_conv(const Observer& observer, const Stage& stage, const Shape& in,
                  const Shape& /*out*/) {
  observe_window(observer, stage, stage.integer("kernel_h"), stage.integer("kernel_w"));
  observer.size("the number of input channels", in[3]);
}

StageKind conv_stage(std::string_view name, std::string_view op_type, Keys own,
                     const Words& weight_types, BuildStage<TfliteBuilder> build,
                     decltype(StageKind::read_node) read_node) {
  using namespace key_parts;
  append(own, {size("kernel_h"), size("kernel_w")});
  append(own, layer_parameter_keys(weight_types));
  return {.name = std::string(name),
          .family = family_of_operator(op_type),
          .op_type = op_type,
          .keys = window_keys(std::move(own)),
          .build = build,
          .draw = op_type == "tfl.TRANSPOSE_CONV" ? draw_transpose_conv : draw_forward_conv,
          .read_node = read_node,
          .observe = observe_conv,
          .has_fixed_rank = true};
}

bool use_first_weight_scale(const Site& site) {
  Floats& scales = site.graph.declared.at(site.node.inputs.at(1)).quantization.scales;
  if (scales.size() < 2) return false;
  scales = Floats(scales.size(), scales[0]);
  return true;
}

Hypotheses tflite_conv_faults() {
  const OpTypes forward{"tfl.CONV_2D", "tfl.DEPTHWISE_CONV_2D"};
  const OpTypes all{forward[0], forward[1], "tfl.TRANSPOSE_CONV"};
  const Cause bias_ignored{"tflite.bias_ignored", "the bias is ignored"};
  Hypotheses faults{
      {all,
       {"tflite.first_channel_scale", "the first channel's scale is used for all channels"},
       use_first_weight_scale}};
  add_ignored(faults, forward, {"dilation_h_factor", "dilation_w_factor"});
  add_ignored_input(faults, forward, 2, bias_ignored);
  add_ignored_input(faults, {all[2]}, 3, bias_ignored);
  add_ignored_fused_activation(faults, all);
  add_rounded_inputs(faults, forward, "factors", "the factors of its products are", {0, 1});
  add_rounded_inputs(faults, {all[2]}, "factors", "the factors of its products are", {1, 2});
  return faults;
}

}  // namespace

OperatorCases tflite_conv_cases() {
  using namespace key_parts;
  const Key dilation_h = count_key("dilation_h_factor", kAttribute);
  const Key dilation_w = count_key("dilation_w_factor", kAttribute);
  const Words weight_types{"int8", "float16", "int4"};
  return {.families = {builtin_family("conv"), builtin_family("conv_transpose")},
          .stages = {conv_stage("tfl.conv_2d", "tfl.CONV_2D",
                                {size("n"), count_key("groups", kOperand), dilation_h, dilation_w},
                                weight_types, add_conv_2d, read_conv_2d),
                     conv_stage("tfl.depthwise_conv_2d", "tfl.DEPTHWISE_CONV_2D",
                                {count_key("depth_multiplier", kAttribute), dilation_h, dilation_w},
                                weight_types, add_depthwise_conv_2d,
                                [](const NodeWithValues& source, Stage& stage) {
                                  read_conv(source, 0, 2, stage);
                                }),
                     conv_stage("tfl.transpose_conv", "tfl.TRANSPOSE_CONV",
                                {size("n"), {"output_padding", kInts, kOperand}},
                                {"int8", "float16"}, add_transpose_conv, read_transpose_conv)},
          .faults = tflite_conv_faults()};
}

}  // namespace opdiff

// Conv, ConvTranspose and DeformConv.

#include <numeric>

#include "fuzz/case/key_parts.h"
#include "fuzz/ops/conv/conv.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/ops/conv/geometry.h"

namespace opdiff {
namespace {

Attributes convolution_attributes(const Stage& stage) {
  OPDIFF_REQUIRE(stage.text("auto_pad", "NOTSET") == "NOTSET" || !stage.has("pads"),
                 "auto_pad takes no pads");
  Attributes attributes = attributes_of(stage);
  if (stage.has("implicit_kernel")) attributes.erase("kernel_shape");
  return attributes;
}

std::string add_conv_weights(Builder& builder, const Shape& shape, int64_t filters) {
  return builder.parameter(
      "W", builder.weights("W", shape, fan_in_scale(element_count(shape) / filters)));
}

// Empty if the stage has no bias.
std::string add_conv_bias(Builder& builder, const Stage& stage, int64_t filters) {
  return stage.has("bias") ? builder.parameter("B", builder.weights("B", {filters}, 1)) : "";
}

std::string add_float_conv(Builder& builder, const Stage& stage, const std::string& x) {
  const Shape shape = filters_shape(stage, images_shape(builder, x));
  return add_convolution(
      builder, stage,
      {x, add_conv_weights(builder, shape, shape[0]), add_conv_bias(builder, stage, shape[0])});
}

// The offsets reach a few pixels, and so often leave the image.
std::string add_deform_conv(Builder& builder, const Stage& stage, const std::string& x) {
  const Shape in = images_shape(builder, x);
  const Shape shape = filters_shape(stage, in);
  const Node node{"DeformConv", {}, {}, attributes_of(stage)};
  Shape of_mask = ConvGeometry::forward(node, in, shape).result_shape();
  of_mask[1] = element_count(
      Shape{stage.integer("offset_group"), element_count(stage.ints("kernel_shape"))});
  Shape of_offsets = of_mask;
  of_offsets[1] *= std::ssize(in) - 2;
  return add_convolution(
      builder, stage,
      {x, add_conv_weights(builder, shape, shape[0]),
       builder.state("offset", builder.states("offset", of_offsets, 2)),
       add_conv_bias(builder, stage, shape[0]),
       stage.has("mask") ? builder.state("mask", builder.states("mask", of_mask, 1)) : ""});
}

// Refuses the corners where the text of the specification, its formulas and its shape inference
// disagree.
void check_transposed_geometry(const Builder& builder, const Stage& stage, const Shape& in,
                               const Shape& out) {
  const bool is_fitted = pads_to_same(stage) || stage.has("output_shape");
  if (is_fitted) builder.require_opset(11, "a padding that follows from the output's shape");
  OPDIFF_REQUIRE(!pads_to_same(stage) || !stage.has("output_padding"),
                 "auto_pad={} takes no output_padding", stage.text("auto_pad"));
  OPDIFF_REQUIRE(stage.text("auto_pad") != "VALID" || !stage.has("output_shape"),
                 "auto_pad=VALID takes no output_shape");
  OPDIFF_REQUIRE(element_count(out) > 0, "its result must not be empty");
  const std::vector<KernelAxis> axes = kernel_axes(stage);
  OPDIFF_REQUIRE(stage.ints("output_shape").size() <= axes.size(),
                 "output_shape must have only the spatial axes");
  for (size_t k = 0; k < axes.size(); ++k) {
    const int64_t extra = stage.has("output_padding") ? stage.ints("output_padding")[k] : 0;
    OPDIFF_REQUIRE(extra < axes[k].stride, "output_padding must lie below the strides");
    OPDIFF_REQUIRE(out[k + 2] <= axes[k].covered(in[k + 2]) + extra,
                   "a result of shape {} would need a negative padding", to_text(out));
    OPDIFF_REQUIRE(!stage.has("output_shape") || out[k + 2] >= in[k + 2],
                   "output_shape must not be smaller than the input");
  }
}

std::string add_conv_transpose(Builder& builder, const Stage& stage, const std::string& x) {
  const Shape in = images_shape(builder, x);
  Shape shape = filters_shape(stage, in);
  const int64_t filters = shape[0];
  shape[0] = in[1];
  shape[1] = stage.integer("filters");
  Strings inputs{x, add_conv_weights(builder, shape, filters)};
  if (stage.has("bias")) inputs.push_back(add_conv_bias(builder, stage, filters));
  const std::string y = builder.add("ConvTranspose", inputs, convolution_attributes(stage));
  check_transposed_geometry(builder, stage, in, builder.shape(y));
  return y;
}

void read_float_conv(const NodeWithValues& source, Stage& stage) {
  const bool is_deformed = stage.op == "deformconv";
  read_filters(source.node, source.input(1), stage);
  if (stage.op == "convtranspose") stage.set("filters", source.input(1).shape()[1]);
  stage.set_flag("bias", source.node.has_input(is_deformed ? 3 : 2));
  stage.set_flag("mask", is_deformed && source.node.has_input(4));
}

void observe_convolution(const Observer& observer, const Stage& stage, const Shape& in,
                         const Shape& out) {
  const int64_t groups = stage.integer("group");
  observe_kernel(observer, stage, in, out);
  observer.size("channels per group", in[1] / groups);
  observer.fact(groups > 1 && groups == in[1], "it is depthwise");
  observer.fact(groups > 1 && groups < in[1], "a group has several channels");
  observer.fact(element_count(stage.ints("kernel_shape")) == 1, "it is pointwise");
}

// A depthwise convolution stays so, and any other keeps as many groups as still divide.
void follow_channels(Stage& stage, size_t axis, int64_t before, int64_t length) {
  for (const char* key : {"group", "offset_group"}) {
    const int64_t groups = stage.integer(key);
    if (axis == 1 && groups > 1)
      stage.set(key, groups == before ? length : std::gcd(groups, length));
  }
}

void follow_forward_length(Stage& stage, size_t axis, int64_t before, int64_t length) {
  follow_channels(stage, axis, before, length);
  shorten_kernel(stage, axis, before, length);
}

void follow_transposed_length(Stage& stage, size_t axis, int64_t before, int64_t length) {
  follow_channels(stage, axis, before, length);
  if (axis < 2 || !stage.has("output_shape")) return;
  Ints lengths = stage.ints("output_shape");
  int64_t& own = lengths.at(axis - 2);
  own = std::max<int64_t>(own + (length - before) * kernel_axes(stage).at(axis - 2).stride, 1);
  stage.set("output_shape", lengths);
}

Stage draw_deform_conv(Draw& draw, const StageInput& input) {
  Stage stage("deformconv");
  draw_kernel(draw, input, {.has_auto_pad = false, .has_long_pads = true}, stage);
  draw_filters(draw, input, stage);
  if (draw.feature()) stage.set("offset_group", std::gcd(input.shape[1], draw.pick({2, 3, 4})));
  stage.set_flag("bias", draw.percent(50));
  stage.set_flag("mask", draw.percent(50));
  return stage;
}

// For the operators whose work grows far faster than their input.
Shape draw_small_images(Draw& draw, int64_t elements) { return draw_images(draw, elements / 6); }

StageKind conv_transpose_stage(const Key& bias) {
  StageKind kind = convolution_stage("ConvTranspose", {bias}, add_conv_transpose, read_float_conv);
  kind.family = "conv_transpose";
  kind.follow_length = follow_transposed_length;
  key_in(kind.keys, "output_padding").neutral = {"0"};
  return kind;
}

}  // namespace

Shape filters_shape(const Stage& stage, const Shape& in) {
  const int64_t groups = stage.integer("group");
  OPDIFF_REQUIRE(groups > 0 && in[1] % groups == 0, "group must divide the {} channels, but is {}",
                 in[1], groups);
  Shape shape{element_count(Shape{groups, stage.integer("filters")}), in[1] / groups};
  append(shape, stage.ints("kernel_shape"));
  OPDIFF_REQUIRE(shape.size() == in.size(), "kernel_shape must have {} entries", in.size() - 2);
  OPDIFF_REQUIRE(element_count(shape) > 0, "no size may be 0");
  return shape;
}

std::string add_convolution(Builder& builder, const Stage& stage, Strings inputs) {
  while (inputs.back().empty()) inputs.pop_back();
  const std::string y = builder.add(stage.kind().op_type, inputs, convolution_attributes(stage));
  const std::vector<KernelAxis> axes = kernel_axes(stage);
  for (size_t k = 0; pads_to_same(stage) && k < axes.size(); ++k) {
    // Some take a negative padding as none, and others crop by half of it. They agree on -1.
    OPDIFF_REQUIRE(axes[k].covered(builder.shape(y)[k + 2]) + 1 >= builder.shape(inputs[0])[k + 2],
                   "with these strides, auto_pad={} would need a negative padding",
                   stage.text("auto_pad"));
  }
  return y;
}

void read_filters(const Node& node, const Tensor& weights, Stage& stage) {
  const Shape& shape = weights.shape();
  stage.set("kernel_shape", Ints(shape.begin() + 2, shape.end()));
  stage.set("filters", shape[0] / node.get<int64_t>("group", 1));
  stage.set_flag("implicit_kernel", !node.attributes.contains("kernel_shape"));
}

void draw_filters(Draw& draw, const StageInput& input, Stage& stage) {
  const int64_t channels = input.shape[1];
  const int64_t roll = draw.below(100);
  const int64_t groups = roll < 22   ? channels
                         : roll < 45 ? std::gcd(channels, draw.pick({2, 3, 4, 12}))
                                     : 1;
  int64_t filters = groups > 1 && groups == channels ? draw.pick({1, 1, 1, 2, 3})
                    : draw.percent(20)               ? channels / groups
                                                     : draw.length();
  // This limits the weights, and the products of a case.
  const int64_t taps = element_count(stage.ints("kernel_shape"));
  const int64_t most_products = input.type == ElementType::kFloat64 ? 2000 : 400000;
  while (filters > 1 && (filters * taps * channels > 12000 ||
                         filters * taps * element_count(input.shape) > most_products ||
                         filters * groups * element_count(input.shape) / channels > 4000))
    filters /= 2;
  if (groups > 1) stage.set("group", groups);
  if (filters > 1) stage.set("filters", filters);
  stage.set_flag("implicit_kernel", !input.plain && draw.percent(15));
}

StageKind convolution_stage(std::string_view op_type, Keys own, BuildStage<Builder> build,
                            decltype(StageKind::read_node) read_node) {
  using namespace key_parts;
  Keys keys{size("filters")};
  append(keys, layer_keys(op_type, {"group", "offset_group"}));
  key_in(keys, "group").simpler = "2";
  append(keys, std::move(own));
  keys.push_back(flag("implicit_kernel", kForm, "a kernel without kernel_shape"));
  return {.name = {},
          .op_type = op_type,
          .keys = std::move(keys),
          .build = build,
          .read_node = read_node,
          .observe = observe_convolution,
          .vary = vary_kernel,
          .follow_length = follow_forward_length,
          .is_exported = is_exported_kernel};
}

Stage draw_conv(Draw& draw, const StageInput& input) {
  Stage stage("conv");
  draw_kernel(draw, input, {.has_long_pads = true}, stage);
  draw_filters(draw, input, stage);
  stage.set_flag("bias", draw.percent(60));
  return stage;
}

Stage draw_conv_transpose(Draw& draw, const StageInput& input) {
  Stage stage("convtranspose");
  draw_kernel(draw, input, {.has_long_pads = true, .must_fit = false}, stage);
  Ints strides;
  Ints extras;
  Ints lengths;
  StageInput widened = input;
  for (KernelAxis axis : kernel_axes(stage)) {
    int64_t& length = widened.shape[strides.size() + 2];
    axis.stride = std::min<int64_t>(axis.stride, input.shape.size() == 3 ? 10 : 4);
    strides.push_back(axis.stride);
    extras.push_back(draw.below(axis.stride));
    length = axis.covered(length);
    lengths.push_back(length - draw.below(std::min(axis.extent() + 1, length)));
  }
  OPDIFF_REQUIRE(element_count(widened.shape) <= 20000, "the result would be large");
  if (stage.has("strides")) stage.set("strides", strides);
  if (!pads_to_same(stage) && draw.feature()) stage.set("output_padding", extras);
  if (!input.plain && draw.percent(15)) {
    stage.set("output_shape", lengths);
    // The text says that pads are then ignored.
    if (!draw.percent(15)) stage.erase("pads");
  }
  draw_filters(draw, widened, stage);
  stage.set_flag("bias", draw.percent(60));
  return stage;
}

OperatorCases conv_cases() {
  using namespace key_parts;
  const Key bias = flag("bias", kOperand, "a bias");
  OperatorCases cases{.faults = convolution_faults()};
  add_layer(cases, convolution_stage("Conv", {bias}, add_float_conv, read_float_conv), "conv", 14,
            LayerDrawer{draw_conv});
  add_layer(cases, conv_transpose_stage(bias), "conv_transpose", 10,
            LayerDrawer{draw_conv_transpose, draw_small_images});
  add_layer(cases,
            convolution_stage("DeformConv", {bias, flag("mask", kOperand, "a mask")},
                              add_deform_conv, read_float_conv),
            "conv", 1, LayerDrawer{draw_deform_conv, draw_small_images, 19});
  add_quantized_convolutions(cases);
  return cases;
}

}  // namespace opdiff

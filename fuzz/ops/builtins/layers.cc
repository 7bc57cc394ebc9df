#include "fuzz/ops/builtins/layers.h"

#include "fuzz/case/key_parts.h"
#include "fuzz/ops/neighbours.h"
#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

using enum ElementType;

ElementType weight_type_of(const Stage& stage, ElementType data) {
  if (stage.has("weights")) return type_named(stage.text("weights")).value();
  return data == kInt16 ? kInt8 : data;
}

ElementType bias_type_of(const Stage& stage, ElementType data, ElementType weights) {
  OPDIFF_REQUIRE(data == kInt16 || !stage.has("bias_type"), "bias_type needs int16 data");
  if (data == kFloat32) return weights == kFloat16 ? kFloat16 : kFloat32;
  return data == kInt16 && !stage.has("bias_type") ? kInt64 : kInt32;
}

}  // namespace

LayerParameters::LayerParameters(TfliteBuilder& builder, const Stage& stage, const std::string& x,
                                 const Form& form)
    : options(attributes_of(stage)) {
  const ElementType type = weight_type_of(stage, builder.type());
  const ElementType bias_type = bias_type_of(stage, builder.type(), type);
  OPDIFF_REQUIRE(element_count(form.shape) > 0, "no size may be 0");
  OPDIFF_REQUIRE(type != kFloat16 || !builder.is_quantized(), "float16 weights need float32 data");
  OPDIFF_REQUIRE(type == kInt8 || type == kInt4 || !stage.has("per_channel"),
                 "per_channel needs int8 data, or weights of int8 or int4");
  const int64_t channels = form.shape.at(form.channel_axis);
  const double range = fan_in_scale(element_count(form.shape) / channels);
  Declaration declared{type};
  if (type == kUint8) {
    declared = builder.ranging(-range, range);
  } else if (info(type).is_integer()) {
    declared = builder.for_weights(type, range, stage.has("per_channel") ? channels : 1);
  }
  const bool is_fed =
      form.may_be_fed && builder.spec().common.text("params") == "input" && type != kInt4;
  const auto place = [&](std::string_view name, const Tensor& reals, const Declaration& as) {
    const std::string own = is_fed ? builder.fed(name, reals, as) : builder.stored(name, reals, as);
    return as.type == kFloat16 ? builder.add("DEQUANTIZE", {own}, {}, {}, name) : own;
  };
  // The builder takes channels to be equal blocks of elements. The values are random, so that only
  // changes which of them a channel gets.
  weights = place("W", builder.reals("M", form.shape, range), declared);
  if (stage.has("per_channel")) builder.declaration(weights).quantization.axis = form.channel_axis;
  if (stage.has("bias") || form.needs_bias) {
    bias = place("B", builder.reals("C", {channels}, stage.has("bias") ? 1 : 0),
                 builder.is_quantized() ? for_bias(bias_type, declared, scale_of(builder.like(x)))
                                        : Declaration{bias_type});
  }
  // The number is that of int32 among TFLite's types.
  if (stage.has("bias_type")) options.emplace("quantized_bias_type", int64_t{2});
}

Key weights_key(const Words& weight_types) {
  return {"weights", ValueKind::kWord,         KeyRole::kOperand, weight_types,
          {},        "the type of the weights"};
}

Keys layer_parameter_keys(const Words& weight_types) {
  using namespace key_parts;
  return {flag("bias", kOperand, "a bias"),
          flag("per_channel", kOperand, "a scale for each channel"),
          weights_key(weight_types),
          {"bias_type", kWord, kForm, {"int32"}, {}, "the type of the bias"}};
}

void read_layer_parameters(const Tensor& x, const Tensor& weights, const Tensor* bias,
                           Stage& stage) {
  if (weights.type() != weight_type_of(stage, x.type()))
    stage.set("weights", name_of(weights.type()));
  stage.set_flag("bias", bias != nullptr);
  if (bias && x.type() == kInt16 && bias->type() == kInt32) stage.set("bias_type", "int32");
}

void draw_layer_parameters(Draw& draw, ElementType type, Stage& stage) {
  const Words& choices = find_key(stage.keys(), "weights")->choices;
  if (type == kFloat32 && draw.percent(45)) {
    stage.set("weights", draw.pick(choices));
  } else if (type != kFloat32 && type != kUint8 && contains(choices, "int4") && draw.percent(12)) {
    stage.set("weights", "int4");
  }
  const ElementType weights = weight_type_of(stage, type);
  stage.set_flag("bias", draw.percent(75));
  stage.set_flag("per_channel", (weights == kInt8 || weights == kInt4) && draw.percent(60));
  if (type == kInt16 && draw.percent(35)) stage.set("bias_type", "int32");
  draw_fused_activation(draw, stage);
}

Keys window_keys(Keys own) {
  using namespace key_parts;
  append(own, {count_key("stride_h", kAttribute), count_key("stride_w", kAttribute),
               flag("valid", kOperand, "VALID padding"), fused_activation_key()});
  return on_tensor(std::move(own));
}

Attributes with_window_options(Attributes options, const Stage& stage) {
  options.emplace("stride_h", stage.integer("stride_h"));
  options.emplace("stride_w", stage.integer("stride_w"));
  options.emplace("padding", stage.integer("valid", 0));
  return options;
}

void read_window(const Node& node, Stage& stage) {
  stage.set_flag("valid", node.get<int64_t>("padding", 0) != 0);
}

void draw_window(Draw& draw, Stage& stage) {
  Shape shape{draw.pick({1, 1, 1, 2, 3}), draw.between(1, 9), draw.between(1, 12), draw.length()};
  draw.limit(shape, 1200);
  stage.set("shape", shape);
  const bool is_square = draw.percent(60);
  int64_t stride = 1;
  for (const char* key : {"stride_h", "stride_w"}) {
    if (!is_square || key == std::string_view("stride_h"))
      stride = draw.pick({1, 1, 1, 1, 2, 2, 2, 3, 4, 10});
    if (stride > 1) stage.set(key, stride);
  }
  stage.set_flag("valid", draw.percent(40));
}

int64_t draw_kernel_length(Draw& draw) { return draw.pick({1, 1, 2, 2, 3, 3, 3, 4, 5, 7}); }

void observe_window(const Observer& observer, const Stage& stage, int64_t height, int64_t width) {
  const int64_t stride_h = stage.integer("stride_h");
  const int64_t stride_w = stage.integer("stride_w");
  observer.fact(stride_h != stride_w, "the strides differ");
  observer.fact(stride_h > height || stride_w > width, "a stride is longer than the kernel");
  observer.fact(height != width, "the kernel is not square");
  observer.fact(height % 2 == 0 || width % 2 == 0, "a side of the kernel is even");
}

}  // namespace opdiff

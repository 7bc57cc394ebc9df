// ConvInteger and QLinearConv.

#include <cmath>

#include "fuzz/case/key_parts.h"
#include "fuzz/ops/conv/conv.h"
#include "fuzz/shrink/editor.h"
#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

using enum ElementType;

// The operands that both operators have.
struct QuantizedFilters {
  QuantizedFilters(Builder& builder, const Stage& stage, const std::string& x)
      : builder(builder),
        stage(stage),
        shape(filters_shape(stage, images_shape(builder, x))),
        data_type(builder.value(x).type()),
        type(type_named(stage.text("weights")).value_or(data_type)) {
    OPDIFF_REQUIRE(data_type == kInt8 || data_type == kUint8,
                   "it needs int8 or uint8 data, but has {}", name_of(data_type));
  }

  [[nodiscard]] std::string add_weights() const {
    return builder.parameter("w", builder.weights("W", type, shape, "large"));
  }

  // A list of several entries is repeated to fill the filters.
  [[nodiscard]] std::string add_zero_point(std::string_view key, ElementType of,
                                           bool for_each_filter = false) const {
    const Ints given = stage.has(key) ? stage.ints(key) : Ints{0};
    const Shape lengths = for_each_filter || given.size() > 1 ? Shape{shape[0]} : Shape{};
    Ints points(element_count(lengths));
    for (size_t i = 0; i < points.size(); ++i) points[i] = given[i % given.size()];
    const Tensor tensor = Tensor::from_ints(of, lengths, points);
    OPDIFF_REQUIRE(tensor.ints() == points, "{} must fit {}, but is {}", key, name_of(of),
                   stage.text(key));
    return builder.parameter(key, tensor);
  }

  Builder& builder;
  const Stage& stage;
  Shape shape;
  ElementType data_type;
  ElementType type;
};

std::string add_conv_integer(Builder& builder, const Stage& stage, const std::string& x) {
  const QuantizedFilters filters(builder, stage, x);
  const auto if_given = [&](std::string_view key, ElementType type) {
    return stage.has(key) ? filters.add_zero_point(key, type) : "";
  };
  return add_convolution(builder, stage,
                         {x, filters.add_weights(), if_given("x_zero_point", filters.data_type),
                          if_given("w_zero_point", filters.type)});
}

std::string add_qlinear_conv(Builder& builder, const Stage& stage, const std::string& x) {
  constexpr double kDataScale = 0.0173;
  constexpr double kWeightScale = 0.0061;
  const QuantizedFilters filters(builder, stage, x);
  const int64_t count = filters.shape[0];
  const bool per_channel = stage.has("per_channel");
  OPDIFF_REQUIRE(per_channel || stage.ints("w_zero_point").size() <= 1,
                 "several entries in w_zero_point need per_channel=1");
  const double gain = stage.real("gain", 1);
  OPDIFF_REQUIRE(gain >= 0x1p-20 && gain <= 0x1p20, "gain must lie in [2^-20, 2^20], but is {}",
                 gain);
  const auto scalar = [&](std::string_view name, double value) {
    return builder.parameter(name, Tensor::from_reals(kFloat32, {}, {value}));
  };
  const Tensor weight_scales = with_each(
      builder.weights("w_scale", kFloat32, per_channel ? Shape{count} : Shape{}, "uniform"),
      [](double noise) { return kWeightScale * (1 + noise / 2); });
  // Sums of random products of bytes then fill the result's range, and few saturate.
  const double spread = 128 * std::sqrt(element_count(filters.shape) / count);
  Strings inputs{x,
                 scalar("x_scale", kDataScale),
                 filters.add_zero_point("x_zero_point", filters.data_type),
                 filters.add_weights(),
                 builder.parameter("w_scale", weight_scales),
                 filters.add_zero_point("w_zero_point", filters.type, per_channel),
                 scalar("y_scale", kDataScale * kWeightScale * spread / gain),
                 filters.add_zero_point("y_zero_point", filters.data_type)};
  if (stage.has("bias")) {
    std::vector<double> bias = builder.weights("B", kFloat32, {count}, "uniform").reals();
    for (double& value : bias) value *= 32 * spread;
    inputs.push_back(builder.parameter("B", Tensor::from_reals(kInt32, {count}, bias)));
  }
  return add_convolution(builder, stage, inputs);
}

int64_t middle_of_bytes(ElementType type) { return type == kUint8 ? 128 : 0; }

// A line holds no calibration value, so a zero point that is not 0 becomes a usual one.
void read_quantized_conv(const NodeWithValues& source, Stage& stage) {
  const bool is_linear = stage.op == "qlinearconv";
  const Tensor& weights = source.input(is_linear ? 3 : 1);
  read_filters(source.node, weights, stage);
  if (weights.type() != source.input(0).type()) stage.set("weights", name_of(weights.type()));
  const auto read_zero_point = [&](std::string_view key, size_t slot) {
    if (!source.node.has_input(slot)) return;
    const Ints points = source.input(slot).ints();
    const int64_t usual = middle_of_bytes(source.input(slot).type()) + 3;
    if (points.empty() || points == Ints(points.size())) return;
    stage.set(key, points == Ints(points.size(), points[0]) ? Ints{usual} : Ints{usual, usual + 1});
  };
  read_zero_point("x_zero_point", 2);
  read_zero_point("w_zero_point", is_linear ? 5 : 3);
  if (!is_linear) return;
  read_zero_point("y_zero_point", 7);
  stage.set_flag("per_channel", source.input(4).rank() > 0);
  stage.set_flag("bias", source.node.has_input(8));
}

int64_t draw_byte_zero_point(Draw& draw, ElementType type) {
  return middle_of_bytes(type) +
         (draw.percent(20) ? draw.pick({-128, 127}) : draw.pick({0, 0, 1, -7, 30}));
}

Spec draw_quantized_conv(Draw& draw, std::string_view name) {
  const ElementType type = draw.pick({kUint8, kInt8});
  const int opset = draw.opset(10);
  Chain chain(type, opset, draw_images(draw, 2000), false);
  Stage stage(name);
  draw_kernel(draw, chain.input(), {.has_long_pads = true}, stage);
  draw_filters(draw, chain.input(), stage);
  const ElementType weights = draw.percent(type == kInt8 ? 90 : 50) ? kInt8 : kUint8;
  if (weights != type) stage.set("weights", name_of(weights));
  if (type == kUint8 || draw.percent(70))
    stage.set("x_zero_point", draw_byte_zero_point(draw, type));
  const bool per_channel = draw.feature();
  if (per_channel && draw.percent(25)) {
    stage.set("w_zero_point",
              Ints{draw_byte_zero_point(draw, weights), middle_of_bytes(weights) - 2});
  } else if (weights == kUint8 || draw.percent(25)) {
    stage.set("w_zero_point", middle_of_bytes(weights) + draw.pick({0, 1, -9}));
  }
  if (name == "qlinearconv") {
    if (type == kUint8 || draw.percent(70))
      stage.set("y_zero_point", draw_byte_zero_point(draw, type));
    stage.set_flag("per_channel", per_channel);
    stage.set_flag("bias", draw.percent(60));
    if (draw.rare_feature()) stage.set("gain", draw.pick({0.125F, 4.0F, 200.0F}));
  }
  Spec spec = chain.end_with(stage);
  if (draw.percent(60)) spec.common.set("values", draw.pick({"large", "large", "sparse"}));
  return spec;
}

void simplify_zero_points(const Editor& editor, const Shape& /*in*/, const Shape& /*out*/) {
  const Ints points = editor.stage().ints("w_zero_point");
  if (points.size() > 1) editor.set("w_zero_point", points[0]);
}

}  // namespace

void add_quantized_convolutions(OperatorCases& cases) {
  using namespace key_parts;
  const auto add = [&](std::string_view op_type, const Keys& keys, BuildStage<Builder> build) {
    StageKind kind = convolution_stage(op_type, keys, build, read_quantized_conv);
    kind.simplify = simplify_zero_points;
    add_layer(cases, kind, "conv", 3, [name = lower_case(op_type)](Draw& draw) {
      return draw_until_valid(draw, [&](Draw& again) { return draw_quantized_conv(again, name); });
    });
  };
  Keys keys{{"weights", kWord, kOperand, {"int8", "uint8"}, {}, "the type of the weights"},
            {"x_zero_point", kInt, kOperand},
            {"w_zero_point", kInts, kOperand}};
  // Weights of the data's type need no key, so neither choice can be drawn for every type.
  keys[0].is_feature = false;
  add("ConvInteger", keys, add_conv_integer);
  append(keys, {{"y_zero_point", kInt, kOperand},
                flag("per_channel", kOperand, "a scale for each channel"),
                flag("bias", kOperand, "a bias"),
                {"gain", kFloat, kOperand, {}, "1"}});
  add("QLinearConv", keys, add_qlinear_conv);
}

}  // namespace opdiff

// QuantizeLinear, DequantizeLinear, and the matrix products of quantised data.

#include <cmath>

#include "fuzz/faults/common.h"
#include "fuzz/ops/neighbours.h"
#include "fuzz/ops/onnx/products.h"

namespace opdiff {
namespace {

using enum ElementType;

// Scales from `first` up to twice that. One that is a power of two stays so, which keeps its ties.
Tensor scales_from(const Builder& builder, float first, ElementType type, const Shape& shape) {
  OPDIFF_REQUIRE(first > 0, "scale must be greater than 0, but is {}", first);
  int exponent = 0;
  const int64_t kinds = shape.empty() ? 1 : std::frexp(first, &exponent) == 0.5F ? 2 : 9;
  std::vector<double> scales;
  for (const int64_t k : random_below(builder, "scale", shape, kinds))
    scales.push_back(first * (1 + static_cast<double>(k) /
                                      static_cast<double>(std::max<int64_t>(kinds - 1, 1))));
  Tensor tensor = Tensor::from_reals(type, shape, scales);
  OPDIFF_REQUIRE(tensor.size() == 0 || (tensor.real_at(0) > 0 && std::isfinite(tensor.real_at(0))),
                 "scale must fit {}, but is {}", name_of(type), first);
  return tensor;
}

// Zero points at or near `first`. A float type and int32 have only 0.
Tensor zero_points_from(const Builder& builder, int64_t first, ElementType type,
                        const Shape& shape) {
  const TypeInfo& own = info(type);
  const bool is_fixed = own.is_float() || type == kInt32;
  OPDIFF_REQUIRE(
      is_fixed ? first == 0 : first >= own.lowest() && std::cmp_less_equal(first, own.highest()),
      "{} has no zero point {}", own.name, first);
  std::vector<double> points;
  for (const int64_t k : random_below(builder, "zero_point", shape, 7))
    points.push_back(static_cast<double>(first + (is_fixed || shape.empty() ? 0 : k - 3)));
  return Tensor::from_reals(type, shape, points);
}

int64_t draw_zero_point(Draw& draw, ElementType type) {
  const TypeInfo& own = info(type);
  if (own.is_float() || type == kInt32) return 0;
  const auto highest = static_cast<int64_t>(own.highest());
  return draw.pick({(own.lowest() + highest + 1) / 2, own.lowest(), highest,
                    draw.between(own.lowest(), highest), draw.between(own.lowest(), highest)});
}

// The shape of the scales: a scalar, one for each index of the axis, or one for each block.
Shape shape_of_scales(const Builder& builder, const Stage& stage, Shape shape) {
  const int64_t block = stage.integer("block_size", 0);
  OPDIFF_REQUIRE(block >= 0, "block_size must not be negative, but is {}", block);
  if (!stage.has("per_axis")) return {};
  builder.require_opset(13, "per_axis");
  int64_t& length = shape[axis_of(stage, std::ssize(shape))];
  if (block == 0) return {length};
  OPDIFF_REQUIRE(block <= length, "a block must fit in its axis");
  length = round_up(length, block) / block;
  OPDIFF_REQUIRE(element_count(shape) > 1, "one block could be read as one scale for the tensor");
  return shape;
}

std::string add_linear_quantizer(Builder& builder, const Stage& stage, const std::string& x) {
  const bool quantizes = stage.op == "quantizelinear";
  if (quantizes || builder.value(x).type_info().is_float()) builder.require_ordinary_values();
  require_not_empty(builder, x);
  const ElementType own = builder.value(x).type();
  const ElementType other = type_named(stage.text("to", quantizes ? "uint8" : "float32")).value();
  if (!quantizes && other != kFloat32) builder.require_opset(19, "a 16-bit scale");
  const Shape shape = shape_of_scales(builder, stage, builder.shape(x));
  Strings inputs{x, builder.parameter("scale", scales_from(builder, stage.real("scale", 0.03125F),
                                                           quantizes ? own : other, shape))};
  Attributes attributes;
  if (stage.has("zero_point")) {
    inputs.push_back(builder.parameter(
        "zero_point",
        zero_points_from(builder, stage.integer("zero_point"), quantizes ? other : own, shape)));
  } else if (quantizes && other != kUint8) {
    attributes.emplace("output_dtype", static_cast<int64_t>(other));
  }
  const std::string y = add_node(builder, stage, x, inputs, attributes);
  if (quantizes) require_operand_type(builder, "DequantizeLinear", y);
  return require_finite(builder, y);
}

void draw_linear_quantizer(NodeDraw& node) {
  Draw& draw = node.draw;
  Stage& stage = node.stage;
  const bool quantizes = stage.op == "quantizelinear";
  const Shape shape = node.shape({0, 1, 2, 2, 3, 4, 4});
  const Words& types = find_key(stage.keys(), "to")->choices;
  if (draw.percent(quantizes ? 75 : 20))
    stage.set("to", quantizes && draw.percent(55) ? "int8" : draw.pick(types));
  const ElementType stored = quantizes ? type_named(stage.text("to", "uint8")).value() : node.type;
  if (!quantizes && draw.percent(60) && node.type != kInt32) node.values = "large";
  // With a quarter's grid, the first two give ties. The smallest saturates.
  if (draw.percent(80))
    stage.set("scale", draw.pick({0.5F, 0.5F, 0.1F, 0.017F, 0.0235F, 1.0F, 0.004F}));
  if (draw.percent(80)) stage.set("zero_point", draw_zero_point(draw, stored));
  if (!info(stored).is_float()) stage.erase("saturate");
  if (shape.empty() || node.opset < 13 || !draw.percent(45)) return;
  stage.set("per_axis", 1);
  const int64_t length = shape[node.axis(std::ssize(shape))];
  if (node.opset >= 21 && draw.percent(50))
    stage.set("block_size", std::min<int64_t>(length, draw.pick({1, 2, 3, 4, 16, 32})));
}

void observe_linear_quantizer(const Observer& observer, const Stage& stage, const Shape& in,
                              const Shape& out) {
  observer.fact(stage.integer("zero_point", 0) != 0, "zero_point is not 0");
  if (!stage.has("per_axis")) return;
  observe_axis(observer, stage, in, out);
  const int64_t block = stage.integer("block_size", 0);
  observer.fact(block > 0 && in[axis_of(stage, std::ssize(in))] % block != 0,
                "the last block is short");
}

std::string add_dynamic_quantizer(Builder& builder, const Stage& stage, const std::string& x) {
  builder.require_ordinary_values();
  OPDIFF_REQUIRE(
      std::ranges::any_of(builder.value(x).reals(), [](double value) { return value != 0; }),
      "its input must not be all zero");
  return add_node(builder, stage, x, {x}, {}, 3);
}

std::string add_integer_product(Builder& builder, const Stage& stage, const std::string& x) {
  require_operand_type(builder, stage.kind().op_type, x);
  require_not_empty(builder, x);
  const Shape in = builder.shape(x);
  OPDIFF_REQUIRE(in.size() >= 2, "its input must have rank 2 or more, but has shape {}",
                 to_text(in));
  OPDIFF_REQUIRE(!stage.has("per_column") || !stage.has("stack"), "per_column takes no stack");
  const ElementType own = builder.value(x).type();
  const ElementType of_weights = type_named(stage.text("weights", "int8")).value();
  const Shape columns = stage.has("per_column") ? Shape{stage.integer("n")} : Shape{};
  const auto zero_point = [&](const char* key, ElementType type, const Shape& shape) {
    return builder.parameter(key, zero_points_from(builder, stage.integer(key, 0), type, shape));
  };
  const std::string weights = builder.parameter(
      "M", builder.weights("M", of_weights, second_factor_shape(stage, in), "large"));
  if (stage.op == "matmulinteger") {
    Strings inputs{x, weights, stage.has("zero_point") ? zero_point("zero_point", own, {}) : ""};
    if (stage.has("weight_zero_point") || stage.has("per_column"))
      inputs.push_back(zero_point("weight_zero_point", of_weights, columns));
    if (inputs.back().empty()) inputs.pop_back();
    return add_node(builder, stage, x, inputs);
  }
  const float step = stage.real("scale", 0.03125F);
  const auto scale = [&](const char* name, double first, const Shape& shape) {
    return builder.parameter(name,
                             scales_from(builder, static_cast<float>(first), kFloat32, shape));
  };
  // This keeps most sums of products of full bytes inside a byte.
  const double output_step = step * 0x1p-7 * 512 / fan_in_scale(in.back());
  return add_node(
      builder, stage, x,
      {x, scale("scale", step, {}), zero_point("zero_point", own, {}), weights,
       scale("weight_scale", 0x1p-7, columns), zero_point("weight_zero_point", of_weights, columns),
       scale("output_scale", stage.real("output_scale", static_cast<float>(output_step)), {}),
       zero_point("output_zero_point", own, {})});
}

void draw_integer_product(NodeDraw& node) {
  Draw& draw = node.draw;
  draw_product_shapes(node);
  if (draw.percent(75)) node.values = "large";
  const ElementType of_weights = draw.percent(35) ? kUint8 : kInt8;
  if (of_weights == kUint8) node.stage.set("weights", "uint8");
  node.flag("per_column", node.stage.has("stack") ? 0 : 40);
  if (draw.percent(75)) node.stage.set("zero_point", draw_zero_point(draw, node.type));
  if (draw.percent(of_weights == kUint8 ? 85 : 35))
    node.stage.set("weight_zero_point", draw_zero_point(draw, of_weights));
  if (!node.has_key("scale")) return;
  if (draw.percent(60)) node.stage.set("scale", draw.pick({0.017F, 0.1F, 0.0235F}));
  if (draw.percent(40)) node.stage.set("output_scale", draw.pick({0.03125F, 0.11F, 0.7F}));
  if (draw.percent(80)) node.stage.set("output_zero_point", draw_zero_point(draw, node.type));
}

bool fill_input(const Site& site, size_t slot, bool with_first) {
  if (!site.input(slot) || site.input(slot)->size() == 0) return false;
  Tensor values = *site.input(slot);
  const uint64_t bits = with_first ? values.bits_at(0) : 0;
  for (int64_t at = 0; at < values.size(); ++at) values.set_bits(at, bits);
  return site.replace(slot, values);
}

// Moves each value to the step that `rounded` gives for its quotient by the one scale.
bool round_quotients(const Site& site, double (*rounded)(double)) {
  if (site.input(1)->size() != 1 || site.input(0)->type() != kFloat32) return false;
  const double scale = site.input(1)->real_at(0);
  Tensor x = *site.input(0);
  for (int64_t at = 0; at < x.size(); ++at) x.set_real(at, rounded(x.real_at(at) / scale) * scale);
  return site.replace(0, x);
}

Hypotheses quantization_faults() {
  Hypotheses faults{{{"QuantizeLinear"},
                     {"ties_away_from_zero", "ties are rounded away from zero"},
                     [](const Site& site) {
                       return round_quotients(site, [](double q) { return std::round(q); });
                     }},
                    {{"QuantizeLinear"},
                     {"ties_up", "ties are rounded up"},
                     [](const Site& site) {
                       return round_quotients(site, [](double q) { return std::floor(q + 0.5); });
                     }},
                    {{"QuantizeLinear"},
                     {"quotients_truncated", "values are truncated, and not rounded"},
                     [](const Site& site) {
                       return round_quotients(site, [](double q) { return std::trunc(q); });
                     }}};
  const auto add = [&](const OpTypes& op_types, size_t slot, std::string_view name,
                       bool with_first) {
    faults.push_back({op_types,
                      with_first ? Cause{fmt::format("first_entry_used.{}", name),
                                         fmt::format("only the first {} is used", name)}
                                 : Cause{fmt::format("taken_as_zero.{}", name),
                                         fmt::format("{} is taken as 0", name)},
                      [=](const Site& site) { return fill_input(site, slot, with_first); }});
  };
  add({"QuantizeLinear", "DequantizeLinear"}, 1, "scale", true);
  add({"QuantizeLinear", "DequantizeLinear"}, 2, "zero_point", true);
  add({"QuantizeLinear"}, 2, "zero_point", false);
  add({"MatMulInteger"}, 3, "b_zero_point", true);
  add({"QLinearMatMul"}, 2, "a_zero_point", false);
  add({"QLinearMatMul"}, 4, "b_scale", true);
  add({"QLinearMatMul"}, 5, "b_zero_point", true);
  add({"QLinearMatMul"}, 5, "b_zero_point", false);
  add({"QLinearMatMul"}, 7, "y_zero_point", false);
  return faults;
}

}  // namespace

OperatorCases quantized_cases() {
  using namespace key_parts;
  OperatorCases cases{.faults = quantization_faults()};
  const Key scale{"scale", kFloat, kOperand, {}, "0.03125"};
  const auto add_quantizer = [&](std::string_view op_type, const Words& types,
                                 const Words& values) {
    const auto of_axis = [](Key key) { return with(&Key::needs, "per_axis", std::move(key)); };
    add_node_cases(cases, {.op_types = {op_type},
                           .keys = {word("to", kOperand, types, "output_dtype"),
                                    scale,
                                    {"zero_point", kInt, kOperand},
                                    flag("per_axis", kOperand, "a scale for each channel"),
                                    of_axis(axis_numbers(number_key("axis", "1"))),
                                    of_axis(with(&Key::simpler, "2", number_key("block_size")))},
                           .build = add_linear_quantizer,
                           .draw = draw_linear_quantizer,
                           .observe = observe_linear_quantizer,
                           .values = values,
                           .weight = 8,
                           .unused_attributes = {"precision"}});
  };
  add_quantizer("QuantizeLinear",
                {"uint8", "int8", "uint16", "int16", "uint4", "int4", "float8e4m3fn",
                 "float8e4m3fnuz", "float8e5m2", "float8e5m2fnuz"},
                {"grid", "grid", "grid", "large", "wide", "sparse"});
  add_quantizer("DequantizeLinear", {"float32", "float16", "bfloat16"}, {"count"});
  add_node_cases(cases, {.op_types = {"DynamicQuantizeLinear"},
                         .build = add_dynamic_quantizer,
                         .values = {"grid", "positive", "negative", "offset", "large", "sparse"}});
  Keys keys{size("n"),
            stack_key(),
            word("weights", kOperand, {"int8", "uint8"}),
            {"zero_point", kInt, kOperand},
            {"weight_zero_point", kInt, kOperand},
            flag("per_column", kOperand, "quantisation by columns")};
  for (const std::string_view op_type : {"MatMulInteger", "QLinearMatMul"}) {
    if (op_type == "QLinearMatMul")
      append(keys,
             {scale, {"output_scale", kFloat, kOperand}, {"output_zero_point", kInt, kOperand}});
    add_node_cases(cases, {.op_types = {op_type},
                           .keys = keys,
                           .build = add_integer_product,
                           .draw = draw_integer_product,
                           .observe = observe_product,
                           .simplify = simplify_stack,
                           .values = {"sparse", "grid"},
                           .weight = 5})[0]
        .follow_length = follow_stack_length;
  }
  return cases;
}

}  // namespace opdiff

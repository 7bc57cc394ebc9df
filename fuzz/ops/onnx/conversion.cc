// Cast and its relatives, Clip, and the elementwise operators of one input that are no functions of
// floats.

#include <cmath>

#include "fuzz/ops/onnx/node_cases.h"

namespace opdiff {
namespace {

using enum ElementType;

Key target_type_key(std::string_view op_type) {
  Words names;
  for (const TypeSince& each : operand_types(op_type)) names.push_back(name_of(each.type));
  return key_parts::required({"to", ValueKind::kWord, KeyRole::kOperand, names});
}

// ONNX leaves a float undefined that the integer type cannot hold.
void check_cast_to_integer(const Tensor& x, const TypeInfo& to) {
  for (const double value : x.reals()) {
    OPDIFF_REQUIRE(
        value >= static_cast<double>(to.lowest()) && value < static_cast<double>(to.highest()) + 1,
        "{} cannot hold the value {}", to.name, value);
  }
}

std::string add_cast(Builder& builder, const Stage& stage, const std::string& x) {
  OPDIFF_REQUIRE(stage.has("to"), "it needs to=");
  const TypeInfo& to = info(type_named(stage.text("to")).value());
  if (builder.value(x).type_info().is_float()) builder.require_no_subnormals();
  if (builder.value(x).type_info().is_float() && to.is_integer() && stage.op != "bitcast")
    check_cast_to_integer(builder.value(x), to);
  const std::string y =
      stage.op == "castlike"
          ? add_node(builder, stage, x, {x, builder.constant("like", Tensor(to.type, {1}))})
          : add_node(builder, stage, x, {x}, {{"to", static_cast<int64_t>(to.type)}});
  require_operand_type(builder, stage.kind().op_type, y);
  return y;
}

void draw_cast(NodeDraw& node) {
  Draw& draw = node.draw;
  node.shape({0, 1, 1, 2, 2, 3, 4}, 600);
  const TypeInfo& from = info(node.type);
  const bool is_usual = node.op_type() != "BitCast" && draw.percent(50);
  const TypeInfo& to =
      info(is_usual ? draw.pick({kFloat32, kFloat16, kInt32, kInt64, kBool, kUint8})
                    : draw.pick(operand_types(node.op_type())).type);
  node.stage.set("to", to.name);
  // Only these types saturate, and round_mode is for one that has no cases.
  if (!to.is_float() || to.bits != 8) node.stage.erase("saturate");
  node.stage.erase("round_mode");
  if (from.is_float() && to.kind == TypeKind::kUnsigned) node.values = "positive";
}

void read_cast(const NodeWithValues& source, Stage& stage) {
  stage.set("to", name_of(source.values.at(source.node.outputs.at(0)).type()));
}

std::string add_clip(Builder& builder, const Stage& stage, const std::string& x) {
  const ElementType type = builder.value(x).type();
  if (info(type).is_float()) builder.require_ordinary_values();
  if (stage.real("min", -INFINITY) > stage.real("max", INFINITY))
    builder.require_opset(13, "a min above the max");
  Strings inputs{x};
  Attributes attributes;
  for (const char* key : {"min", "max"}) {
    if (builder.opset() >= 11) {
      inputs.push_back(stage.has(key) ? add_scalar(builder, key, type, stage.real(key, 0)) : "");
    } else if (stage.has(key)) {
      attributes.emplace(key, stage.real(key, 0));
    }
  }
  while (inputs.back().empty()) inputs.pop_back();
  return add_node(builder, stage, x, inputs, attributes);
}

void draw_clip(NodeDraw& node) {
  node.shape({0, 1, 2, 2, 3, 4, 4});
  const float reach = !info(node.type).is_integer() ? 1 : node.values == "wide" ? 0x1p27F : 20;
  if (node.draw.percent(80))
    node.stage.set("min", reach * node.draw.pick({0.0F, 0.0F, -1.0F, -0.3F, 0.5F, 1.25F}));
  if (node.draw.percent(75))
    node.stage.set("max", reach * node.draw.pick({6.0F, 6.0F, 1.0F, 1.0F, 0.7F, 0.0F, -0.5F}));
}

// The limits of a user's model are private, so those of ReLU6 stand for them.
void read_clip(const NodeWithValues& source, Stage& stage) {
  if (source.node.has_input(1) || source.node.attributes.contains("min")) stage.set("min", 0);
  if (source.node.has_input(2) || source.node.attributes.contains("max")) stage.set("max", 6);
}

void observe_clip(const Observer& observer, const Stage& stage, const Shape& /*in*/,
                  const Shape& /*out*/) {
  observer.fact(stage.real("min", -INFINITY) > stage.real("max", INFINITY), "min is above max");
  observer.fact(stage.real("min", 0) != 0, "min is not 0");
}

std::string add_dropout(Builder& builder, const Stage& stage, const std::string& x) {
  builder.require_ordinary_values();
  builder.require_opset(12, "this stage");
  const float ratio = stage.real("ratio", 0.5F);
  OPDIFF_REQUIRE(ratio >= 0 && ratio < 1, "ratio must lie in [0, 1), but is {}", ratio);
  Strings inputs{x};
  if (stage.has("ratio")) inputs.push_back(add_scalar(builder, "ratio", kFloat32, ratio));
  return add_node(builder, stage, x, inputs, {}, stage.has("mask") ? 2 : 1);
}

void draw_dropout(NodeDraw& node) {
  node.shape();
  if (node.draw.percent(60)) node.stage.set("ratio", node.draw.pick({0.1F, 0.5F}));
  node.flag("mask", 30);
}

bool round_before_cast(const Site& site) {
  return site.input(0)->type_info().is_wide_float() &&
         site.values.at(site.node.outputs[0]).type_info().is_integer() &&
         site.replace(0, site.result_of({"Round", {}, {}}, {*site.input(0)}));
}

// Limits the integers to the range of the result's type, where ONNX keeps their low bits.
bool saturate_before_cast(const Site& site) {
  Tensor x = *site.input(0);
  const TypeInfo& to = site.values.at(site.node.outputs[0]).type_info();
  if (!x.type_info().is_integer() || !to.is_integer()) return false;
  for (int64_t at = 0; at < x.size(); ++at) {
    if (to.round(x.real_at(at)) != x.real_at(at)) x.set_real(at, to.round(x.real_at(at)));
  }
  return site.replace(0, x);
}

}  // namespace

OperatorCases conversion_cases() {
  using namespace key_parts;
  OperatorCases cases{.faults = {{{"Cast", "CastLike"},
                                  {"cast_rounds", "floats are rounded, and not truncated"},
                                  round_before_cast},
                                 {{"Cast", "CastLike"},
                                  {"cast_saturates", "integers saturate, and do not wrap"},
                                  saturate_before_cast}}};
  const Key round_mode = with(&Key::is_feature, false, attribute_key("Cast", "round_mode"));
  for (const auto& [op_type, weight] : {std::pair{"Cast", 14}, {"CastLike", 2}, {"BitCast", 1}}) {
    Keys keys{target_type_key(op_type)};
    if (std::string_view(op_type) != "BitCast") keys.push_back(round_mode);
    add_node_cases(cases, {.op_types = {op_type},
                           .keys = keys,
                           .build = add_cast,
                           .draw = draw_cast,
                           .read_node = read_cast,
                           .values = {"grid", "large", "large", "wide", "nonfinite", "sparse"},
                           .weight = static_cast<size_t>(weight)});
  }
  add_node_cases(cases, {.op_types = {"Clip"},
                         .keys = {{"min", kFloat, kOperand}, {"max", kFloat, kOperand}},
                         .build = add_clip,
                         .draw = draw_clip,
                         .read_node = read_clip,
                         .observe = observe_clip,
                         .values = kComputedValues,
                         .weight = 10});
  add_node_cases(cases,
                 {.op_types = {"Dropout"},
                  .keys = {{"ratio", kFloat, kForm}, flag("mask", kOperand, "the output mask")},
                  .build = add_dropout,
                  .draw = draw_dropout,
                  .values = {},
                  .weight = 1});
  add_node_cases(cases, {.op_types = {"Not", "BitwiseNot"}, .values = {"large"}, .weight = 1});
  add_node_cases(cases, {.op_types = {"IsNaN", "IsInf"},
                         .draw =
                             [](NodeDraw& node) {
                               node.shape();
                               node.values = node.draw.pick({"special", "nonfinite"});
                             },
                         .weight = 1});
  return cases;
}

}  // namespace opdiff

// The builtins that reshape, stack, split or index their data, convert its type, or take bools.

#include "fuzz/case/key_parts.h"
#include "fuzz/ops/builtins/builtins.h"
#include "fuzz/ops/neighbours.h"
#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

using enum ElementType;

constexpr int64_t kMostOutputs = 8;

std::string add_tflite_parts(TfliteBuilder& builder, const Stage& stage, const std::string& x) {
  require_elements(builder, x);
  const std::string op(builtin_of(stage));
  const int64_t axis = stage.integer("axis", 0);
  const int64_t length = builder.shape(x)[resolve_axis(axis, builder.value(x).rank(), "axis")];
  const int64_t parts = op == "UNPACK" ? length : stage.integer("parts");
  OPDIFF_REQUIRE(parts >= 1 && parts <= std::min(length, kMostOutputs),
                 "it must have from 1 to {} parts, but has {}", std::min(length, kMostOutputs),
                 parts);
  OPDIFF_REQUIRE(op != "UNPACK" || !builder.spec().common.has("dynamic"),
                 "the axis sets the number of its outputs, so it cannot be dynamic");
  Node node{op, {x}, {"Y"}};
  for (int64_t k = 1; k < parts; ++k) node.outputs.push_back(fmt::format("Y_{}", k));
  if (op == "UNPACK") {
    node.attributes = {{"num", parts}, {"axis", axis}};
  } else {
    Ints sizes(parts, length / parts);
    sizes[0] += length % parts;
    node.attributes = {{"num_splits", parts}};
    if (op == "SPLIT_V") node.inputs.push_back(builder.int32s({parts}, sizes));
    node.inputs.insert(op == "SPLIT" ? node.inputs.begin() : node.inputs.end(),
                       builder.int32s({}, {axis}));
  }
  const Strings outputs = builder.add(node, std::vector(parts, builder.like(x)));
  for (int64_t k = 1; k < parts; ++k) builder.output(outputs[k]);
  return outputs[0];
}

// The operators that do one thing at an axis.
std::string add_at_axis(TfliteBuilder& builder, const Stage& stage, const std::string& x) {
  require_elements(builder, x);
  const std::string_view op = builtin_of(stage);
  const int64_t axis = stage.integer("axis", 0);
  if (op == "EXPAND_DIMS") return builder.move(op, {x, builder.int32s({}, {axis})});
  if (op == "REVERSE_V2") return builder.move(op, {x, builder.int32s({1}, {axis})});
  if (op == "SQUEEZE") return builder.move(op, {x}, {{"squeeze_dims", Ints{axis}}});
  if (op == "PACK") {
    const Declaration like = builder.like(x);
    return builder.move(op, {x, builder.data_like("second", like)},
                        {{"values_count", int64_t{2}}, {"axis", axis}});
  }
  const int64_t length = builder.shape(x)[resolve_axis(axis, builder.value(x).rank(), "axis")];
  Ints indices;
  for (const double real : builder.reals("indices", {stage.integer("n")}, 0.499).reals())
    indices.push_back(static_cast<int64_t>((real + 0.5) * static_cast<double>(length)));
  return builder.move(op, {x, builder.list("indices", indices)}, {{"axis", axis}});
}

void draw_at_axis(Draw& draw, ElementType type, Stage& stage) {
  draw_any_shape(draw, type, stage);
  const std::string_view op = builtin_of(stage);
  Shape shape = stage.ints("shape");
  const int64_t rank = std::ssize(shape) + (is_one_of(op, {"EXPAND_DIMS", "PACK"}) ? 1 : 0);
  const int64_t axis = draw.below(rank);
  if (op == "SQUEEZE") shape[axis] = 1;
  if (op == "GATHER") stage.set("n", draw.between(1, 9));
  if (op.starts_with("SPLIT")) {
    stage.set("parts", draw.between(1, 4));
    shape[axis] = shape[axis] * stage.integer("parts") + (op == "SPLIT_V" ? draw.below(3) : 0);
  }
  stage.set("shape", shape);
  if (const int64_t written = axis - (draw.percent(25) ? rank : 0); written != 0)
    stage.set("axis", written);
}

// RESHAPE keeps the last axis, and the others give their result a first axis of length n.
std::string add_with_shape(TfliteBuilder& builder, const Stage& stage, const std::string& x) {
  require_elements(builder, x);
  const std::string_view op = builtin_of(stage);
  Shape shape = builder.shape(x);
  // The number is that of int32 among TFLite's types.
  const Attributes as_int32{{"out_type", int64_t{2}}};
  if (op == "SHAPE") return builder.add(op, {x}, {kInt32}, as_int32);
  if (op == "RESHAPE") return builder.move(op, {x, builder.list("shape", {-1, shape.back()})});
  const Declaration like = builder.like(x);
  if (op == "FILL") {
    return builder.add(op,
                       {builder.add("SHAPE", {x}, {kInt32}, as_int32),
                        builder.stored("value", builder.reals("value", {}, 2), like)},
                       like);
  }
  shape.insert(shape.begin(), stage.integer("n"));
  return builder.move(op, {x, builder.list("shape", shape)});
}

void draw_with_shape(Draw& draw, ElementType type, Stage& stage) {
  draw_any_shape(draw, type, stage);
  if (find_key(stage.keys(), "n")) stage.set("n", draw.between(1, 4));
}

std::string add_tflite_cast(TfliteBuilder& builder, const Stage& stage, const std::string& x) {
  require_elements(builder, x);
  builder.require_ordinary_values();
  OPDIFF_REQUIRE(!builder.is_quantized(), "it takes no quantised data");
  return builder.add("CAST", {x}, {type_named(stage.text("to", "float32")).value()});
}

void draw_tflite_cast(Draw& draw, ElementType type, Stage& stage) {
  draw_any_shape(draw, type, stage);
  stage.set("to", draw.pick(find_key(stage.keys(), "to")->choices));
}

std::string add_tflite_dequantize(TfliteBuilder& builder, const Stage& /*stage*/,
                                  const std::string& x) {
  require_numbers(builder, x);
  OPDIFF_REQUIRE(builder.is_quantized(), "it needs int8, uint8 or int16 data");
  return builder.add("DEQUANTIZE", {x}, {kFloat32});
}

std::string add_n_terms(TfliteBuilder& builder, const Stage& /*stage*/, const std::string& x) {
  require_numbers(builder, x);
  OPDIFF_REQUIRE(!builder.is_quantized(), "it takes no quantised data");
  const Declaration like = builder.like(x);
  return builder.move("ADD_N",
                      {x, builder.data_like("second", like), builder.data_like("third", like)});
}

std::string add_logic(TfliteBuilder& builder, const Stage& stage, const std::string& x) {
  require_elements(builder, x);
  OPDIFF_REQUIRE(builder.like(x).type == kBool, "it needs bool data");
  const std::string_view op = builtin_of(stage);
  Declaration other = builder.like(x);
  if (stage.has("broadcast")) other.shape = {other.shape.back()};
  Strings inputs{x};
  if (op.starts_with("REDUCE")) {
    inputs.push_back(builder.int32s({1}, {stage.integer("axis", 0)}));
  } else if (op != "LOGICAL_NOT") {
    inputs.push_back(builder.data_like("second", other));
  }
  return builder.move(op, inputs, attributes_of(stage));
}

void draw_logic(Draw& draw, ElementType type, Stage& stage) {
  draw_at_axis(draw, type, stage);
  if (!find_key(stage.keys(), "axis")) stage.erase("axis");
  for (const char* key : {"broadcast", "keep_dims"})
    stage.set_flag(key, find_key(stage.keys(), key) && draw.percent(40));
}

}  // namespace

OperatorCases tflite_shape_cases() {
  using namespace key_parts;
  OperatorCases cases{.families = {builtin_family("layout"), builtin_family("tfl.dequantize")}};
  cases.families.back().group = "quantize";
  const auto add = [&](const Words& op_types, std::string_view family, const Keys& keys,
                       BuildStage<TfliteBuilder> build, decltype(StageKind::draw) draw) {
    for (const std::string_view op_type : op_types)
      cases.stages.emplace_back(builtin_stage(op_type, family, keys, build, draw)).reads_nodes =
          false;
  };
  const Key axis = axis_numbers({"axis", kInt, kOperand, {}, "0"});
  add({"tfl.SPLIT", "tfl.SPLIT_V"}, "layout", {axis, size("parts")}, add_tflite_parts,
      draw_at_axis);
  add({"tfl.UNPACK"}, "layout", {axis}, add_tflite_parts, draw_at_axis);
  add({"tfl.EXPAND_DIMS", "tfl.REVERSE_V2", "tfl.SQUEEZE", "tfl.PACK"}, "layout", {axis},
      add_at_axis, draw_at_axis);
  add({"tfl.GATHER"}, "gather", {axis, size("n")}, add_at_axis, draw_at_axis);
  add({"tfl.RESHAPE", "tfl.SHAPE", "tfl.FILL"}, "layout", {}, add_with_shape, draw_with_shape);
  add({"tfl.BROADCAST_TO"}, "layout", {size("n")}, add_with_shape, draw_with_shape);
  add({"tfl.CAST"}, "elementwise", {word("to", kOperand, {"float32", "int32", "int64", "bool"})},
      add_tflite_cast, draw_tflite_cast);
  add({"tfl.DEQUANTIZE"}, "tfl.dequantize", {}, add_tflite_dequantize, draw_any_shape);
  add({"tfl.ADD_N"}, "elementwise", {}, add_n_terms, draw_any_shape);
  add({"tfl.LOGICAL_AND", "tfl.LOGICAL_OR"}, "elementwise", {flag("broadcast", kOperand)},
      add_logic, draw_logic);
  add({"tfl.LOGICAL_NOT"}, "elementwise", {}, add_logic, draw_logic);
  add({"tfl.REDUCE_ANY", "tfl.REDUCE_ALL"}, "reduce", {axis, flag("keep_dims", kAttribute)},
      add_logic, draw_logic);
  add_ignored_options(cases.faults, cases.stages);
  return cases;
}

}  // namespace opdiff

// The small steps of a pattern: arithmetic with a constant, limits, conversions and new shapes.

#include <cmath>

#include "fuzz/case/builder.h"
#include "fuzz/case/key_parts.h"
#include "fuzz/case/traits.h"
#include "fuzz/ops/fusion/fusion.h"
#include "fuzz/ops/network_layers.h"
#include "fuzz/ops/onnx/node_cases.h"
#include "fuzz/shrink/editor.h"
#include "reference_ops/core/collections.h"

namespace opdiff::fusion {
namespace {

Shape step_operand_shape(const Stage& stage, const Shape& in) {
  Shape shape = stage.has("whole") ? in : Shape{};
  if (stage.has("along")) {
    const int64_t axis = resolve_axis(stage.integer("along"), std::ssize(in), "along");
    shape.assign(in.size() - axis, 1);
    shape[0] = in[axis];
  }
  const int64_t ones = stage.integer("leading", 0);
  OPDIFF_REQUIRE(ones >= 0 && ones <= 8, "leading must lie in [0, 8], but is {}", ones);
  shape.insert(shape.begin(), ones, 1);
  return shape;
}

std::string add_step_operand(Builder& builder, const Stage& stage, const std::string& x) {
  const std::string source = stage.text("operand", "constant");
  if (source == "same") return x;
  if (source == "first") return builder.graph().inputs.at(0).name;
  const Shape shape = step_operand_shape(stage, builder.shape(x));
  // Each node has its own values, and none is near enough to zero to be a bad divisor.
  const std::string name = fmt::format("operand{}", builder.graph().nodes.size());
  const bool is_input = source == "input";
  const Tensor values =
      with_each(is_input ? builder.states(name, shape, 1) : builder.weights(name, shape, 1),
                [&, fixed = stage.real("value", 0)](double noise) {
                  return stage.has("value") ? fixed : 1.75 * noise + std::copysign(0.25, noise);
                });
  return is_input ? builder.state(name, values) : builder.parameter(name, values);
}

std::string add_arithmetic_step(Builder& builder, const Stage& stage, const std::string& x) {
  require_fusable(builder, x);
  std::string op_type = stage.text("function", "add");
  op_type[0] = static_cast<char>(op_type[0] - 'a' + 'A');
  Strings inputs{x, add_step_operand(builder, stage, x)};
  if (stage.has("reversed")) std::swap(inputs[0], inputs[1]);
  return require_finite(builder, builder.add(op_type, inputs));
}

void observe_arithmetic_step(const Observer& observer, const Stage& stage, const Shape& in,
                             const Shape& out) {
  observer.fact(out.size() > in.size(), "the operand raises the rank");
  if (!stage.has("along")) return;
  const int64_t axis = resolve_axis(stage.integer("along"), std::ssize(in), "along");
  observer.fact(axis != 1, "along is not the channels");
  observer.fact(axis + 1 != std::ssize(in), "along is not the last axis");
}

std::string add_clamp_step(Builder& builder, const Stage& stage, const std::string& x) {
  require_fusable(builder, x);
  const auto limit = [&](std::string_view key) {
    const Tensor value = Tensor::from_reals(builder.spec().type(), {}, {stage.real(key, 0)});
    return stage.has(key) ? builder.parameter(key, value) : "";
  };
  Strings inputs{x, limit("min"), limit("max")};
  const std::string nodes = stage.text("nodes", "clip");
  if (nodes == "clip") {
    OPDIFF_REQUIRE(stage.real("min", -INFINITY) <= stage.real("max", INFINITY),
                   "Clip's min must not exceed its max");
    while (inputs.back().empty()) inputs.pop_back();
    return builder.add("Clip", inputs);
  }
  OPDIFF_REQUIRE(stage.has("min") && stage.has("max"), "nodes={} needs min and max", nodes);
  return nodes == "max_min" ? builder.add("Min", {builder.add("Max", {x, inputs[1]}), inputs[2]})
                            : builder.add("Max", {builder.add("Min", {x, inputs[2]}), inputs[1]});
}

// Converts to each type of `via` in turn, and then back.
std::string add_casts_step(Builder& builder, const Stage& stage, const std::string& x) {
  require_fusable(builder, x);
  Strings names = stage.words("via");
  names.emplace_back(name_of(builder.spec().type()));
  std::string y = x;
  for (const std::string& name : names) {
    const TypeInfo& type = info(type_named(name).value());
    if (type.type == ElementType::kBfloat16) builder.require_opset(13, "bfloat16");
    const auto fits = [&](double value) {
      return value >= static_cast<double>(type.lowest()) &&
             value < static_cast<double>(type.highest());
    };
    OPDIFF_REQUIRE(!type.is_integer() || std::ranges::all_of(builder.value(y).reals(), fits),
                   "a value does not fit {}", name);
    y = builder.add("Cast", {y}, {{"to", static_cast<int64_t>(type.type)}});
  }
  return require_finite(builder, y);
}

void simplify_casts_step(const Editor& editor, const Shape& /*in*/, const Shape& /*out*/) {
  const Strings names = editor.stage().words("via");
  for (int64_t i = 0; names.size() > 1 && i < std::ssize(names); ++i) {
    Strings fewer = names;
    fewer.erase(fewer.begin() + i);
    editor.set("via", fewer);
  }
}

// The input of a Reshape. The lengths before `axis` are those of x.
std::string add_target_shape(Builder& builder, const Stage& stage, const std::string& x,
                             Shape shape, int64_t axis) {
  const std::string lengths = stage.text("lengths");
  if (lengths == "inferred" || lengths == "computed") shape[axis] = -1;
  if (lengths == "copied") std::fill_n(shape.begin(), axis, 0);
  if (lengths != "computed") return builder.parameter("shape", Tensor::list(shape));
  const std::string own = builder.add("Shape", {x});
  Strings parts;
  for (int64_t k = 0; k < axis; ++k) {
    const std::string index = builder.constant("index", Tensor::list({k}).reshaped({}));
    parts.push_back(
        builder.add_with_axes("Unsqueeze", builder.add("Gather", {own, index}), {0}, 13));
  }
  parts.push_back(builder.constant("lengths", Tensor::list({shape.begin() + axis, shape.end()})));
  OPDIFF_REQUIRE(axis > 0, "lengths=computed needs an axis after the first");
  return builder.add("Concat", parts, {{"axis", int64_t{0}}});
}

std::string add_regroup_step(Builder& builder, const Stage& stage, const std::string& x) {
  require_fusable(builder, x);
  const std::string function = stage.text("function", "identity");
  const int64_t given = stage.integer("axis", 0);
  if (function == "identity") return builder.add("Identity", {x});
  if (function == "flatten") return builder.add("Flatten", {x}, {{"axis", given}});
  if (function.ends_with("squeeze"))
    return builder.add_with_axes(function == "squeeze" ? "Squeeze" : "Unsqueeze", x, {given}, 13);
  Shape shape = builder.shape(x);
  const int64_t axis = resolve_axis(given, std::ssize(shape), "axis");
  const int64_t parts = stage.integer("parts");
  OPDIFF_REQUIRE(parts > 0, "parts must be greater than 0, but is {}", parts);
  if (function == "expand") {
    // Ones leave the other axes as they are.
    Shape factors(shape.size() - axis, 1);
    factors[0] = shape[axis] == 1 ? parts : shape[axis];
    return builder.add("Expand", {x, builder.parameter("shape", Tensor::list(factors))});
  }
  if (function == "split") {
    OPDIFF_REQUIRE(shape[axis] % parts == 0, "parts must divide {}, but is {}", shape[axis], parts);
    shape[axis] /= parts;
    shape.insert(shape.begin() + axis, parts);
  } else {
    OPDIFF_REQUIRE(axis + 1 < std::ssize(shape), "there is no axis to merge axis {} with", axis);
    shape[axis] *= shape[axis + 1];
    shape.erase(shape.begin() + axis + 1);
  }
  return builder.add("Reshape", {x, add_target_shape(builder, stage, x, shape, axis)});
}

// Another axis of the same length if there is one, since a matcher may check only the length.
int64_t draw_rival_axis(Draw& draw, const Shape& shape, int64_t axis) {
  const int64_t own = resolve_axis(axis, std::ssize(shape), "along");
  Ints rivals = iota(std::ssize(shape));
  std::erase_if(rivals, [&](int64_t other) { return other == own || shape[other] != shape[own]; });
  return rivals.empty() ? draw.pick({axis, draw.below(std::ssize(shape))}) : draw.pick(rivals);
}

}  // namespace

// Mostly an operand that can be folded into weights, which is a scalar or a vector along `axis`.
Stage draw_arithmetic(Draw& draw, const StageInput& input, const Words& functions, int64_t axis) {
  const int64_t rank = std::ssize(input.shape);
  Stage stage("arithmetic");
  const std::string_view function = draw.pick(functions);
  stage.set("function", function);
  const int64_t roll = draw.below(100);
  if (roll < 55) stage.set("along", roll < 30 ? axis : draw_rival_axis(draw, input.shape, axis));
  stage.set_flag("whole", roll >= 55 && roll < 62);
  if (draw.percent(25)) stage.set("leading", draw.pick<int64_t>({1, 1, 1, 2, rank, rank + 1}));
  if (draw.percent(10)) stage.set("operand", "input");
  // Optimisers take out arithmetic that changes nothing.
  if (draw.percent(12)) stage.set("value", draw.pick({0.0F, 1.0F, 1.0F, -1.0F, 2.0F}));
  stage.set_flag("reversed", draw.percent(function == "div" ? 10 : 30));
  return stage;
}

Stage draw_clamp(Draw& draw, const StageInput& /*input*/) {
  Stage stage("clamp");
  if (draw.percent(85)) stage.set("min", draw.pick({0.0F, 0.0F, 0.0F, -1.0F, -0.5F, 0.25F}));
  if (draw.percent(80)) stage.set("max", draw.pick({6.0F, 1.0F, 1.0F, 0.5F, 0.0F, -0.25F}));
  if (draw.percent(30)) stage.set("nodes", draw.pick({"max_min", "min_max"}));
  return stage;
}

Stage draw_casts(Draw& draw, const StageInput& /*input*/) {
  Stage stage("casts");
  Words via(draw.pick({0, 1, 1, 1, 2, 2, 3}));
  for (std::string_view& name : via) name = draw.pick(find_key(stage.keys(), "via")->choices);
  if (!via.empty()) stage.set("via", via);
  return stage;
}

Stage draw_regroup(Draw& draw, const StageInput& input, const Words& functions) {
  const int64_t rank = std::ssize(input.shape);
  Stage stage("regroup");
  const std::string_view function = draw.pick(functions);
  stage.set("function", function);
  if (function == "identity") return stage;
  const int64_t axis = draw.below(rank);
  stage.set("axis", draw.percent(25) ? axis - rank : axis);
  if (is_one_of(function, {"split", "expand"})) stage.set("parts", draw.pick({1, 2, 2, 2, 3, 4}));
  if (is_one_of(function, {"split", "merge"}) && draw.percent(60))
    stage.set("lengths", draw.pick({"inferred", "copied", "computed"}));
  return stage;
}

std::vector<StageKind> step_stages() {
  using namespace key_parts;
  std::vector<StageKind> kinds{
      fusion_stage("arithmetic",
                   {word("function", kOperand, {"add", "sub", "mul", "div", "max", "min"}),
                    word("operand", kOperand, {"constant", "input", "same", "first"}),
                    axis_numbers({"along", kInt, kOperand}),
                    flag("whole", kOperand, "an operand of the whole shape"),
                    with(&Key::simpler, "1", Key{"leading", kInt, kOperand}),
                    {"value", kFloat, kOperand},
                    flag("reversed", kOperand, "a swap of operands")},
                   add_arithmetic_step),
      fusion_stage("clamp",
                   {{"min", kFloat, kOperand},
                    {"max", kFloat, kOperand},
                    word("nodes", kOperand, {"clip", "max_min", "min_max"})},
                   add_clamp_step),
      fusion_stage("casts",
                   {{"via",
                     kWords,
                     kOperand,
                     {"float16", "float32", "float64", "bfloat16", "int8", "uint8", "int32",
                      "int64", "bool"}}},
                   add_casts_step),
      fusion_stage(
          "regroup",
          {word("function", kOperand,
                {"identity", "merge", "split", "flatten", "unsqueeze", "squeeze", "expand"}),
           axis_numbers({"axis", kInt, kOperand, {}, "0"}), size("parts"),
           word("lengths", kForm, {"given", "inferred", "copied", "computed"})},
          add_regroup_step)};
  kinds[0].observe = observe_arithmetic_step;
  kinds[2].simplify = simplify_casts_step;
  // Alone, such a step is a plain operator, whose own family counts its features.
  for (StageKind& kind : kinds) {
    for (Key& key : kind.keys) key.is_feature = false;
  }
  return kinds;
}

}  // namespace opdiff::fusion

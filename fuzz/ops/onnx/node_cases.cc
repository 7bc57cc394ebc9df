#include "fuzz/ops/onnx/node_cases.h"

#include <cmath>

#include "fuzz/faults/common.h"
#include "fuzz/shrink/editor.h"
#include "reference_ops/ops/transpose/transpose.h"
#include "reference_ops/schema/registry.h"

namespace opdiff {
namespace {

using enum ElementType;

TypeSince draw_operand_type(Draw& draw, std::string_view op_type) {
  const std::vector<TypeSince>& types = operand_types(op_type);
  const int64_t roll = draw.is_realistic() ? 0 : draw.below(100);
  const ElementType wanted = roll < 50 ? kFloat32 : roll < 65 ? kInt64 : kInt32;
  const auto found = std::ranges::find(types, wanted, &TypeSince::type);
  return roll < 73 && found != types.end() ? *found : draw.pick(types);
}

std::string_view draw_style(Draw& draw, ElementType type, const Words& styles) {
  const TypeInfo& own = info(type);
  if (own.is_integer() && own.bits >= 32 && draw.percent(55)) return "wide";
  return styles.empty() || type == kBool || draw.percent(45) ? "" : draw.pick(styles);
}

void draw_choices(NodeDraw& node) {
  const Operator& op = operator_named(node.op_type());
  for (const Key& key : node.stage.keys()) {
    if (key.role != KeyRole::kAttribute || key.choices.empty() ||
        op.find_attribute(key.name)->since > node.opset)
      continue;
    if (key.is_required || node.draw.percent(60))
      node.stage.set(key.name, node.draw.pick(key.choices));
  }
}

Spec draw_node_case(Draw& draw, std::string_view op_type, const NodeCases& cases) {
  const TypeSince type = draw_operand_type(draw, op_type);
  const int opset = draw.opset(std::max(type.opset, transpose_opset_for(type.type)));
  NodeDraw node{draw, type.type, opset, draw_style(draw, type.type, cases.values),
                Stage(lower_case(op_type))};
  draw_choices(node);
  if (cases.draw) {
    cases.draw(node);
  } else {
    node.shape({0, 1, 2, 2, 3, 4, 4, 5});
  }
  Spec spec = Chain(node.type, node.opset, node.stage.ints("shape"), false).end_with(node.stage);
  if (!node.values.empty()) spec.common.set("values", node.values);
  return spec;
}

Keys keys_of_node(const Operator& op, const NodeCases& node) {
  using namespace key_parts;
  Keys keys = node.keys;
  for (const AttributeRule& rule : op.attributes) {
    if (rule.until != INT_MAX || find_key(node.keys, rule.name) ||
        contains(node.unused_attributes, rule.name) || find_key(common_keys(), rule.name))
      continue;
    keys.push_back(
        rule.name != "axis"
            ? attribute_key(op.op_type, rule.name)
            : axis_numbers(number_key(
                  "axis", rule.default_value ? attribute_text(*rule.default_value) : "")));
  }
  return on_tensor(std::move(keys));
}

// Users think of fewer groups than the definitions have.
std::string group_of_operator(const Operator& op) {
  if (is_one_of(op.family, {"scatter", "selection"})) return "gather";
  return std::string(op.family == "constant" ? "layout" : op.family);
}

}  // namespace

Shape NodeDraw::shape(const Ints& ranks, int64_t elements) {
  // float64 is evaluated in MPFR throughout, so it stays small.
  Shape shape =
      draw.shape(draw.pick(ranks), type == kFloat64 ? std::min<int64_t>(elements, 100) : elements);
  stage.set("shape", shape);
  return shape;
}

int64_t NodeDraw::axis(int64_t rank) {
  const int64_t axis = draw.percent(30) ? rank - 1 : draw.below(rank);
  const int64_t written = opset >= 11 && draw.percent(35) ? axis - rank : axis;
  if (std::to_string(written) != find_key(stage.keys(), "axis")->implied || draw.percent(50))
    stage.set("axis", written);
  return axis;
}

void NodeDraw::flag(std::string_view key, int64_t percent) {
  stage.set_flag(key, has_key(key) && draw.percent(percent));
}

std::string add_node(Builder& builder, const Stage& stage, const std::string& x, Strings inputs,
                     Attributes attributes, size_t outputs) {
  const std::string_view op_type = stage.kind().op_type;
  require_operand_type(builder, op_type, x);
  if (stage.integer("axis", 0) < 0) builder.require_opset(11, "a negative axis");
  attributes.merge(attributes_of(stage));
  Strings names(outputs);
  names[0] = "Y";
  for (size_t k = 1; k < outputs; ++k) names[k] = fmt::format("Y_{}", k);
  names = builder.add(Node{std::string(op_type), std::move(inputs), names, std::move(attributes)});
  for (size_t k = 1; k < outputs; ++k) builder.output(names[k]);
  return names[0];
}

std::string add_node_of_one_input(Builder& builder, const Stage& stage, const std::string& x) {
  return add_node(builder, stage, x, {x});
}

std::span<StageKind> add_node_cases(OperatorCases& cases, const NodeCases& node) {
  for (const std::string_view op_type : node.op_types) {
    const Operator& op = operator_named(op_type);
    const std::string name = lower_case(op_type);
    const bool has_only_attributes = std::ranges::all_of(
        node.keys, [](const Key& key) { return key.role == KeyRole::kAttribute; });
    cases.stages.push_back(
        {.name = name,
         .family = name,
         .op_type = op_type,
         .keys = keys_of_node(op, node),
         .build = node.build,
         .read_node = node.read_node,
         .reads_nodes = node.read_node || (has_only_attributes && op.max_inputs() == 1 &&
                                           op.input(0).role != OperandRole::kSetting),
         .observe = node.observe,
         .simplify = node.simplify,
         .never_exported = node.never_exported});
    Generator generator =
        onnx_generator([op_type, node](Draw& draw) { return draw_node_case(draw, op_type, node); });
    generator.needs_valid_values = true;
    cases.families.push_back(
        {.name = name, .group = group_of_operator(op), .weight = node.weight, .onnx = generator});
    add_common_faults(cases.faults, op_type);
  }
  return std::span(cases.stages).last(node.op_types.size());
}

int64_t axis_of(const Stage& stage, int64_t rank) {
  return resolve_axis(parse_int(stage.text("axis", find_key(stage.keys(), "axis")->implied)), rank,
                      "axis");
}

std::string add_list(Builder& builder, std::string_view name, const Ints& values) {
  return builder.parameter(name, Tensor::list(values));
}

std::string add_scalar(Builder& builder, std::string_view name, ElementType type, double value) {
  return builder.parameter(name, Tensor::from_reals(type, {}, {value}));
}

Ints random_below(const Builder& builder, std::string_view key, const Shape& shape, int64_t limit) {
  OPDIFF_REQUIRE(limit > 0, "{} has nothing to choose from", key);
  Ints numbers = builder.weights(key, kUint32, shape, "large").ints();
  for (int64_t& number : numbers) number %= limit;
  return numbers;
}

std::string require_finite(const Builder& builder, const std::string& y) {
  const Tensor& value = builder.value(y);
  OPDIFF_REQUIRE(!value.type_info().is_float() ||
                     std::ranges::all_of(value.reals(), [](double v) { return std::isfinite(v); }),
                 "with these values, a result is not finite");
  return y;
}

void require_not_empty(const Builder& builder, const std::string& x) {
  OPDIFF_REQUIRE(builder.value(x).size() > 0, "its input must not be empty");
}

void require_one_call_or_symbolic_shapes(const Builder& builder) {
  const KeyValues& common = builder.spec().common;
  OPDIFF_REQUIRE(common.integer("calls") == 1 || common.has("dynamic"),
                 "its shape depends on the values, so several calls need dynamic=1");
}

Key number_key(std::string_view name, std::string implied, KeyRole role) {
  return {name, ValueKind::kInt, role, {}, std::move(implied)};
}

Key second_key(const Words& choices) {
  using namespace key_parts;
  return labelled("the other operand",
                  with(&Key::is_feature, true, word("second", kForm, choices)));
}

Keys other_shape_keys() {
  using namespace key_parts;
  return {labelled("another shape", per_axis("other", kInts, {kAxisLength})),
          labelled("another rank", {"other_rank", kInt, kOperand})};
}

Shape other_shape(const Stage& stage, const Shape& in) {
  Shape shape = stage.has("other") ? stage.ints("other") : in;
  const int64_t rank = stage.integer("other_rank", std::ssize(shape));
  OPDIFF_REQUIRE(rank >= 0 && rank <= kMaxRank, "other_rank must lie in [0, {}], but is {}",
                 kMaxRank, rank);
  std::ranges::reverse(shape);
  shape.resize(rank, 1);
  std::ranges::reverse(shape);
  element_count(shape);
  return shape;
}

void draw_other_shape(NodeDraw& node, Shape shape, bool may_grow) {
  Draw& draw = node.draw;
  const int64_t rank = std::ssize(shape);
  Shape other = shape;
  if (rank > 0 && draw.percent(55)) {
    // One entry for each channel is what a bias or a scale has.
    const int64_t channels = draw.percent(30) ? std::min<int64_t>(1, rank - 1) : -1;
    for (int64_t axis = 0; axis < rank; ++axis) {
      if (channels >= 0 ? axis != channels : draw.percent(45)) {
        other[axis] = 1;
      } else if (may_grow && draw.feature()) {
        shape[axis] = 1;
      }
    }
    node.stage.set("shape", shape);
    if (other != shape) node.stage.set("other", other);
  }
  const int64_t other_rank = draw.between(0, may_grow ? rank + 1 : rank);
  if (other_rank != rank && draw.percent(45)) node.stage.set("other_rank", other_rank);
}

void read_other_shape(const Shape& own, const Shape& other, Stage& stage) {
  if (other.size() != own.size()) stage.set("other_rank", other.size());
  Shape padded = other;
  if (own.size() > other.size()) padded.insert(padded.begin(), own.size() - other.size(), 1);
  if (padded != own && !padded.empty()) stage.set("other", padded);
}

void simplify_other_shape(const Editor& editor, const Shape& in, const Shape& /*out*/) {
  const Shape other = editor.stage().ints("other");
  for (size_t axis = 0; axis < other.size(); ++axis) {
    if (axis < in.size() && in[axis] > 1) continue;
    for (const int64_t shorter : shorter_lengths(other[axis]))
      editor.set_entry("other", axis, shorter);
  }
  if (editor.stage().integer("other_rank", 0) > 0) editor.set("other_rank", 0);
}

void make_square(Stage& stage) {
  Shape shape = stage.ints("shape");
  if (shape.size() < 2) return;
  shape.back() = shape.end()[-2] = std::min(shape.back(), shape.end()[-2]);
  stage.set("shape", shape);
}

void observe_axis(const Observer& observer, const Stage& stage, const Shape& in,
                  const Shape& /*out*/) {
  if (in.empty()) return;
  const int64_t axis = axis_of(stage, std::ssize(in));
  observer.fact(stage.integer("axis", 0) < 0, "axis is negative");
  observer.fact(axis + 1 == std::ssize(in), "the axis is the last");
  observer.fact(axis + 1 != std::ssize(in), "the axis is not the last");
  observer.fact(axis != 0, "the axis is not the first");
  observer.size("the axis's length", in[axis]);
}

void add_computed_as(Hypotheses& faults, std::string_view op_type, std::string_view other) {
  faults.push_back({{op_type},
                    {fmt::format("computed_as.{}.{}", op_type, other),
                     fmt::format("{} is computed as {}", op_type, other)},
                    [other](const Site& site) {
                      site.node.op_type = other;
                      return true;
                    }});
}

}  // namespace opdiff

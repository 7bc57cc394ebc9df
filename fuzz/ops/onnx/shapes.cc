// The operators that reshape, join, split or repeat their data, or read only its shape.

#include "fuzz/ops/onnx/node_cases.h"
#include "fuzz/shrink/editor.h"
#include "fuzz/translate/translate.h"

namespace opdiff {
namespace {

using enum ElementType;

constexpr int64_t kMostParts = 8;

// Joins further inputs, as the skip connection of a feature pyramid does.
std::string add_concat_node(Builder& builder, const Stage& stage, const std::string& x) {
  Shape shape = builder.shape(x);
  const int64_t axis = axis_of(stage, std::ssize(shape));
  shape[axis] = stage.integer("length", shape[axis]);
  const int64_t count = stage.integer("operands", 2);
  OPDIFF_REQUIRE(count >= 1 && count <= kMostParts, "operands must lie in [1, {}], but is {}",
                 kMostParts, count);
  Strings inputs{x};
  for (int64_t k = 1; k < count; ++k)
    inputs.push_back(
        builder.data(k == 1 ? "skip" : fmt::format("skip{}", k), builder.value(x).type(), shape));
  return add_node(builder, stage, x, inputs, {{"axis", stage.integer("axis", 0)}});
}

void draw_concat_node(NodeDraw& node) {
  node.axis(std::ssize(node.shape({1, 2, 2, 3, 4, 4}, 600)));
  if (node.draw.percent(60))
    node.stage.set("length", node.draw.percent(8) ? 0 : node.draw.between(1, 9));
  if (node.draw.percent(40)) node.stage.set("operands", node.draw.pick({1, 3, 3, 5}));
}

// With sizes=1, the list is given and the first part takes what is left over.
std::string add_split_node(Builder& builder, const Stage& stage, const std::string& x) {
  const int64_t length = builder.shape(x)[axis_of(stage, builder.value(x).rank())];
  const int64_t parts = stage.integer("parts");
  OPDIFF_REQUIRE(parts >= 1 && parts <= std::min(kMostParts, length),
                 "parts must lie in [1, {}], but is {}", std::min(kMostParts, length), parts);
  Strings inputs{x};
  Attributes attributes;
  Ints sizes(parts, length / parts);
  sizes[0] += length % parts;
  if (stage.has("sizes") && builder.opset() >= 13) {
    inputs.push_back(add_list(builder, "split", sizes));
  } else if (stage.has("sizes")) {
    attributes.emplace("split", sizes);
  } else if (builder.opset() >= 18) {
    OPDIFF_REQUIRE(round_up(length, parts) / parts * (parts - 1) < length,
                   "the last part would be empty");
    attributes.emplace("num_outputs", parts);
  } else {
    OPDIFF_REQUIRE(length % parts == 0, "before opset 18, the parts must be equal");
  }
  return add_node(builder, stage, x, inputs, attributes, parts);
}

void draw_split_node(NodeDraw& node) {
  Shape shape = node.shape({1, 2, 3, 4}, 600);
  const int64_t parts = node.draw.pick({1, 2, 2, 3, 3, 4});
  shape[node.axis(std::ssize(shape))] += parts;
  node.stage.set("shape", shape);
  node.stage.set("parts", parts);
  node.flag("sizes", 50);
}

std::string add_reshape_node(Builder& builder, const Stage& stage, const std::string& x) {
  require_not_empty(builder, x);
  return add_node(builder, stage, x,
                  {x, add_list(builder, "shape", stage.has("to") ? stage.ints("to") : Ints{-1})});
}

// Merges and splits axes. Some entries are then left for the operator to copy or work out.
void draw_reshape_node(NodeDraw& node) {
  Draw& draw = node.draw;
  const Shape shape = node.shape();
  Ints to;
  for (const int64_t length : shape) {
    if (!to.empty() && draw.percent(35)) {
      to.back() *= length;
    } else if (length % 2 == 0 && draw.percent(40)) {
      append(to, {2, length / 2});
    } else {
      to.push_back(length);
    }
  }
  if (draw.percent(20)) std::ranges::reverse(to);
  for (size_t axis = 0; axis < std::min(to.size(), shape.size()); ++axis) {
    if (to[axis] == shape[axis] && node.stage.text("allowzero") != "1" && draw.percent(40))
      to[axis] = 0;
  }
  if (draw.percent(60)) to[draw.below(std::ssize(to))] = -1;
  node.stage.set("to", to);
}

// With an entry of -1, the input can shrink.
void simplify_reshape_node(const Editor& editor, const Shape& /*in*/, const Shape& /*out*/) {
  const Ints to = editor.stage().ints("to");
  for (size_t k = 0; k < to.size(); ++k) {
    editor.simplify_entry("to", k, Ints{-1, 1, 0});
    Ints fewer = to;
    fewer.erase(fewer.begin() + static_cast<int64_t>(k));
    editor.set("to", fewer);
  }
}

// Unsqueeze counts its axes in the output, so its key is `at`.
std::string add_squeezing(Builder& builder, const Stage& stage, const std::string& x) {
  const bool adds = stage.op == "unsqueeze";
  const Ints axes = adds && !stage.has("at") ? Ints{0} : stage.ints(adds ? "at" : "axes");
  if (axes.empty()) return add_node(builder, stage, x, {x});
  if (std::ranges::min(axes) < 0) builder.require_opset(11, "a negative axis");
  return builder.opset() >= 13 ? add_node(builder, stage, x, {x, add_list(builder, "axes", axes)})
                               : add_node(builder, stage, x, {x}, {{"axes", axes}});
}

void draw_squeezing(NodeDraw& node) {
  Shape shape = node.shape({1, 2, 3, 3, 4});
  const bool adds = node.has_key("at");
  const int64_t rank = std::ssize(shape) + (adds ? node.draw.between(1, 2) : 0);
  Ints axes = node.draw.permutation(rank);
  axes.resize(adds ? rank - std::ssize(shape) : node.draw.between(1, rank));
  for (int64_t& axis : axes) {
    if (!adds) shape[axis] = 1;
    axis -= node.opset >= 11 && node.draw.percent(35) ? rank : 0;
  }
  node.stage.set("shape", shape);
  if (node.draw.percent(85)) node.stage.set(adds ? "at" : "axes", axes);
}

void draw_flatten_node(NodeDraw& node) {
  const int64_t rank = std::ssize(node.shape());
  if (node.draw.percent(75))
    node.stage.set("axis", node.draw.between(node.opset >= 11 ? -rank : 0, rank));
}

std::string add_expand_node(Builder& builder, const Stage& stage, const std::string& x) {
  return add_node(builder, stage, x,
                  {x, add_list(builder, "shape", other_shape(stage, builder.shape(x)))});
}

std::string add_tile_node(Builder& builder, const Stage& stage, const std::string& x) {
  const Ints repeats =
      stage.has("repeats") ? stage.ints("repeats") : Ints(builder.shape(x).size(), 1);
  return add_node(builder, stage, x, {x, add_list(builder, "repeats", repeats)});
}

void draw_tile_node(NodeDraw& node) {
  Ints repeats(node.shape({1, 2, 3, 4}, 100).size());
  for (int64_t& count : repeats) count = node.draw.percent(2) ? 0 : node.draw.pick({1, 1, 2, 3});
  node.stage.set("repeats", repeats);
}

std::string add_reverse_sequence(Builder& builder, const Stage& stage, const std::string& x) {
  const Shape shape = builder.shape(x);
  OPDIFF_REQUIRE(shape.size() >= 2, "its input must have rank 2 or more, but has shape {}",
                 to_text(shape));
  const int64_t batch_axis = stage.has("batch_first") ? 0 : 1;
  Ints lengths = random_below(builder, "lens", {shape[batch_axis]}, shape[1 - batch_axis]);
  for (int64_t& length : lengths) ++length;
  return add_node(builder, stage, x, {x, add_list(builder, "lens", lengths)},
                  batch_axis == 0
                      ? Attributes{{"batch_axis", int64_t{0}}, {"time_axis", int64_t{1}}}
                      : Attributes{});
}

std::string add_trilu(Builder& builder, const Stage& stage, const std::string& x) {
  Strings inputs{x};
  if (stage.has("k"))
    inputs.push_back(add_scalar(builder, "k", kInt64, static_cast<double>(stage.integer("k"))));
  return add_node(builder, stage, x, inputs);
}

void draw_diagonal(NodeDraw& node) {
  node.shape(node.op_type() == "Trilu" ? Ints{2, 2, 3, 4} : Ints{2});
  if (node.draw.percent(65)) node.stage.set("k", node.draw.pick({-9, -2, -1, 0, 1, 2, 9}));
}

std::string add_block_move(Builder& builder, const Stage& stage, const std::string& x) {
  require_not_empty(builder, x);
  return add_node(builder, stage, x, {x}, {{"blocksize", stage.integer("blocksize")}});
}

void draw_block_move(NodeDraw& node) {
  Shape shape = node.shape({4}, 100);
  const int64_t block = node.draw.pick({2, 2, 3, 4});
  for (const int axis : node.has_key("mode") ? std::array{1, 1} : std::array{2, 3})
    shape[axis] *= block;
  node.stage.set("shape", shape);
  node.stage.set("blocksize", block);
}

void draw_shape_node(NodeDraw& node) {
  const int64_t rank = std::ssize(node.shape({0, 1, 2, 3, 4, 5}, 100));
  for (const char* key : {"start", "end"}) {
    if (node.opset >= 15 && node.draw.percent(50))
      node.stage.set(key, node.draw.between(-rank - 1, rank + 1));
  }
}

// It fills the shape of the data with a value of the data's type.
std::string add_filled(Builder& builder, const Stage& stage, const std::string& x) {
  const ElementType type = builder.value(x).type();
  if (type == kBfloat16) builder.require_opset(20, "a bfloat16 value");
  return add_node(builder, stage, x, {builder.add("Shape", {x})},
                  {{"value", builder.weights("value", type, {1},
                                             builder.style() == "wide" ? "wide" : "uniform")}});
}

// The data is the start, and the limit lies just short of n steps from it.
std::string add_range(Builder& builder, const Stage& stage, const std::string& x) {
  const Tensor start = builder.value(x);
  require_operand_type(builder, "Range", x);
  OPDIFF_REQUIRE(start.rank() == 0, "its input must be a scalar");
  const int64_t n = stage.integer("n");
  const int64_t delta = stage.integer("delta");
  OPDIFF_REQUIRE(n >= 1 && n <= 4096 && delta != 0 && delta >= -99 && delta <= 99,
                 "n must lie in [1, 4096], and delta in [-99, 99] but not at 0");
  const int64_t span = n * delta - (std::abs(delta) > 1 ? delta / std::abs(delta) : 0);
  OPDIFF_REQUIRE(builder.style() == "grid" || (start.type_info().is_integer() &&
                                               !is_one_of(builder.style(), {"large", "special"})),
                 "these values could make the number of elements a matter of rounding");
  const Tensor limit =
      start.type_info().is_float()
          ? Tensor::from_reals(start.type(), {}, {start.real_at(0) + static_cast<double>(span)})
          : Tensor::from_ints(start.type(), {}, {start.int_at(0) + span});
  return add_node(builder, stage, x,
                  {x, builder.input("limit", limit),
                   add_scalar(builder, "delta", start.type(), static_cast<double>(delta))});
}

void draw_range(NodeDraw& node) {
  node.shape({0});
  if (info(node.type).is_float()) node.values = "grid";
  node.stage.set("n", node.draw.length());
  if (node.draw.percent(60)) node.stage.set("delta", node.draw.pick({2, 3, -1, -3}));
}

void read_concat_node(const NodeWithValues& source, Stage& stage) {
  const size_t count = source.node.inputs.size();
  if (count != 2) stage.set("operands", count);
  const Shape last = source.input(count - 1).shape();
  if (last != source.input(0).shape())
    stage.set("length",
              last[resolve_axis(source.node.required<int64_t>("axis"), std::ssize(last), "axis")]);
}

void add_rearranging_cases(OperatorCases& cases) {
  using namespace key_parts;
  add_node_cases(cases, {.op_types = {"ReverseSequence"},
                         .keys = {flag("batch_first", kOperand)},
                         .build = add_reverse_sequence,
                         .draw =
                             [](NodeDraw& node) {
                               node.shape({2, 3, 3, 4});
                               node.flag("batch_first", 50);
                             },
                         .unused_attributes = {"batch_axis", "time_axis"}});
  add_node_cases(cases, {.op_types = {"Trilu"},
                         .keys = {number_key("k", "0", kOperand)},
                         .build = add_trilu,
                         .draw = draw_diagonal});
  add_node_cases(cases, {.op_types = {"EyeLike"},
                         .keys = {number_key("k")},
                         .draw = draw_diagonal,
                         .values = {},
                         .weight = 1,
                         .unused_attributes = {"dtype"}});
  for (const std::string_view op_type : {"DepthToSpace", "SpaceToDepth"}) {
    add_node_cases(cases, {.op_types = {op_type},
                           .keys = {with(&Key::simpler, "2", number_key("blocksize", "1"))},
                           .build = add_block_move,
                           .draw = draw_block_move,
                           .weight = 4})[0]
        .has_fixed_rank = true;
  }
}

// These read no elements of their data, but for the start of a Range.
void add_constant_cases(OperatorCases& cases) {
  using namespace key_parts;
  add_node_cases(cases, {.op_types = {"Shape"},
                         .keys = {number_key("start"), number_key("end", "")},
                         .draw = draw_shape_node,
                         .values = {},
                         .weight = 2});
  add_node_cases(cases, {.op_types = {"ConstantOfShape"},
                         .build = add_filled,
                         .values = {},
                         .weight = 1,
                         .unused_attributes = {"value"}});
  add_node_cases(cases, {.op_types = {"Range"},
                         .keys = {size("n"), number_key("delta", "1", kOperand)},
                         .build = add_range,
                         .draw = draw_range,
                         .values = {},
                         .weight = 2,
                         .unused_attributes = {"stash_type"}});
}

}  // namespace

OperatorCases shape_cases() {
  using namespace key_parts;
  OperatorCases cases;
  const auto add = [&](const NodeCases& node) -> StageKind& {
    return add_node_cases(cases, node)[0];
  };
  add({.op_types = {"Concat"},
       .keys = {axis_numbers(number_key("axis", "0", kOperand)),
                {"length", kInt, kSize},
                number_key("operands", "2", kOperand)},
       .build = add_concat_node,
       .draw = draw_concat_node,
       .read_node = read_concat_node,
       .observe = observe_axis,
       .weight = 8})
      .twin = [](const StageInCase& own) {
    return twin_named("tfl.concat", own.stage(), {"axis"});
  };
  add({.op_types = {"Split"},
       .keys = {with(&Key::alias, "num_outputs", size("parts")),
                flag("sizes", kOperand, "a list of sizes")},
       .build = add_split_node,
       .draw = draw_split_node,
       .observe = observe_axis,
       .weight = 8});
  add({.op_types = {"Reshape"},
       .keys = {{"to", kInts, kOperand, {}, "-1"}},
       .build = add_reshape_node,
       .draw = draw_reshape_node,
       .read_node = [](const NodeWithValues& source,
                       Stage& stage) { source.copy_lists(1, {"to"}, stage); },
       .simplify = simplify_reshape_node,
       .weight = 5});
  add({.op_types = {"Squeeze"},
       .keys = {axis_list(kOperand)},
       .build = add_squeezing,
       .draw = draw_squeezing});
  add({.op_types = {"Unsqueeze"},
       .keys = {{"at", kInts, kOperand, {}, "0"}},
       .build = add_squeezing,
       .draw = draw_squeezing});
  add({.op_types = {"Flatten"}, .draw = draw_flatten_node});
  add({.op_types = {"Identity"}, .weight = 1});
  add({.op_types = {"Size"}, .weight = 1});
  add({.op_types = {"Expand"},
       .keys = other_shape_keys(),
       .build = add_expand_node,
       .draw =
           [](NodeDraw& node) {
             draw_other_shape(node, node.shape({1, 2, 3, 4}), true);
           },
       .simplify = simplify_other_shape,
       .weight = 6});
  add({.op_types = {"Tile"},
       .keys = {per_axis("repeats", kInts, {"1"})},
       .build = add_tile_node,
       .draw = draw_tile_node,
       .simplify =
           [](const Editor& editor, const Shape& in, const Shape& /*out*/) {
             for (size_t k = 0; editor.stage().has("repeats") && k < in.size(); ++k)
               editor.simplify_entry("repeats", k, Ints{1, 2});
           },
       .weight = 4});
  add_rearranging_cases(cases);
  add_constant_cases(cases);
  return cases;
}

}  // namespace opdiff

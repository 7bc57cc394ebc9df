// The operators that gather, scatter or select elements by indices or by their values.

#include "fuzz/faults/common.h"
#include "fuzz/ops/onnx/node_cases.h"

namespace opdiff {
namespace {

using enum ElementType;

// `lengths` are those of the axes that the indices refer to in turn. With negative=1, about half of
// the indices count from the end.
std::string add_indices(Builder& builder, const Stage& stage, const Shape& shape, Ints indices,
                        const Shape& lengths) {
  if (stage.has("negative")) builder.require_opset(11, "a negative index");
  const Ints signs = random_below(builder, "negative", shape, 3);
  for (size_t at = 0; stage.has("negative") && at < indices.size(); ++at)
    indices[at] -= signs[at] > 0 ? lengths[at % lengths.size()] : 0;
  const Tensor tensor =
      Tensor::from_ints(type_named(stage.text("index", "int64")).value(), shape, indices);
  return stage.text("second") == "input" ? builder.input("indices", tensor)
                                         : builder.parameter("indices", tensor);
}

std::string add_gather_node(Builder& builder, const Stage& stage, const std::string& x) {
  require_not_empty(builder, x);
  const Shape in = builder.shape(x);
  const int64_t length = in[axis_of(stage, std::ssize(in))];
  Shape shape{stage.integer("n")};
  if (stage.has("rows")) shape.insert(shape.begin(), stage.integer("rows"));
  if (stage.has("scalar")) shape = {};
  return add_node(builder, stage, x,
                  {x, add_indices(builder, stage, shape,
                                  random_below(builder, "indices", shape, length), {length})});
}

// Without a reduction, ONNX leaves open which of two updates of one element stays.
bool needs_distinct_indices(const Stage& stage) {
  return stage.op.starts_with("scatter") && stage.text("reduction", "none") == "none";
}

// For each lane along the axis, numbers below `limit` that go down from a random start.
Ints indices_along(const Builder& builder, const Stage& stage, const Shape& shape, int64_t axis,
                   int64_t limit) {
  Ints indices = random_below(builder, "indices", shape, limit);
  if (!needs_distinct_indices(stage)) return indices;
  const AroundAxis around(shape, axis);
  OPDIFF_REQUIRE(around.length <= limit, "without a reduction, n must be at most {}", limit);
  for (int64_t at = 0; at < std::ssize(indices); ++at) {
    if (at / around.inner % around.length > 0)
      indices[at] = (indices[at - around.inner] + limit - 1) % limit;
  }
  return indices;
}

std::string add_scatter_node(Builder& builder, const Stage& stage, const std::string& x,
                             const std::string& indices, const Shape& of_updates) {
  const std::string reduction = stage.text("reduction", "none");
  const ElementType type = builder.value(x).type();
  if (reduction != "none") {
    if (info(type).is_float()) builder.require_ordinary_values();
    OPDIFF_REQUIRE(type != kBool, "the text does not say how bools are reduced");
  }
  if (is_one_of(reduction, {"max", "min"})) builder.require_opset(18, "this reduction");
  OPDIFF_REQUIRE(stage.op != "scatter" || builder.opset() <= 10, "Scatter ends with opset 10");
  const bool is_small = reduction == "mul" || (reduction == "add" && info(type).bits == 8);
  const std::string updates =
      builder.parameter("updates", builder.weights("updates", type, of_updates,
                                                   is_small                     ? "grid"
                                                   : builder.style() == "count" ? "uniform"
                                                                                : builder.style(),
                                                   2));
  const std::string y = add_node(builder, stage, x, {x, indices, updates});
  return reduction == "none" ? y : require_finite(builder, y);
}

std::string add_by_elements(Builder& builder, const Stage& stage, const std::string& x) {
  require_not_empty(builder, x);
  Shape shape = builder.shape(x);
  const int64_t axis = axis_of(stage, std::ssize(shape));
  const int64_t length = shape[axis];
  for (int64_t& each : shape) each -= stage.has("narrow") && each > 1 ? 1 : 0;
  shape[axis] = stage.integer("n");
  const std::string indices = add_indices(
      builder, stage, shape, indices_along(builder, stage, shape, axis, length), {length});
  return stage.op == "gatherelements" ? add_node(builder, stage, x, {x, indices})
                                      : add_scatter_node(builder, stage, x, indices, shape);
}

std::string add_by_tuples(Builder& builder, const Stage& stage, const std::string& x) {
  require_not_empty(builder, x);
  const Shape in = builder.shape(x);
  const int64_t batch = stage.integer("batch_dims", 0);
  const int64_t depth = stage.integer("depth");
  OPDIFF_REQUIRE(batch >= 0 && depth >= 1 && batch <= kMaxRank && depth <= std::ssize(in) - batch,
                 "batch_dims and depth must together be at most the rank");
  const Shape lengths(in.begin() + batch, in.begin() + batch + depth);
  Shape shape(in.begin(), in.begin() + batch);
  shape.push_back(stage.integer("n"));
  Ints tuples;
  for (const int64_t place : indices_along(builder, stage, shape, batch, element_count(lengths)))
    append(tuples, unflatten(place, lengths));
  Shape of_updates = shape;
  of_updates.insert(of_updates.end(), in.begin() + batch + depth, in.end());
  shape.push_back(depth);
  const std::string indices = add_indices(builder, stage, shape, tuples, lengths);
  return stage.op == "gathernd" ? add_node(builder, stage, x, {x, indices})
                                : add_scatter_node(builder, stage, x, indices, of_updates);
}

void draw_indexing(NodeDraw& node) {
  Draw& draw = node.draw;
  Stage& stage = node.stage;
  if (stage.op == "scatter") node.opset = static_cast<int>(draw.between(9, 10));
  const Shape shape = node.shape({1, 2, 2, 3, 3, 4}, 600);
  const int64_t rank = std::ssize(shape);
  int64_t places = 0;
  if (node.has_key("axis")) {
    places = shape[node.axis(rank)];
  } else {
    const int64_t batch =
        node.has_key("batch_dims") && node.opset >= 12 && draw.feature() ? draw.below(rank) : 0;
    const int64_t depth = draw.between(1, rank - batch);
    if (batch > 0) stage.set("batch_dims", batch);
    if (depth > 1) stage.set("depth", depth);
    places = element_count(std::span(shape).subspan(batch, depth));
  }
  node.flag("scalar", 25);
  if (!stage.has("scalar"))
    stage.set("n", std::min<int64_t>(draw.length(), needs_distinct_indices(stage) ? places : 17));
  if (node.has_key("rows") && !stage.has("scalar") && draw.percent(30))
    stage.set("rows", draw.between(1, 3));
  node.flag("negative", node.opset >= 11 ? 35 : 0);
  node.flag("narrow", 30);
  if (node.has_key("index") && draw.percent(25)) stage.set("index", "int32");
  if (draw.percent(35)) stage.set("second", "input");
}

std::string add_tensor_scatter(Builder& builder, const Stage& stage, const std::string& x) {
  require_not_empty(builder, x);
  Shape shape = builder.shape(x);
  const int64_t axis = axis_of(stage, std::ssize(shape));
  const int64_t length = std::exchange(shape[axis], stage.integer("n"));
  OPDIFF_REQUIRE(shape[axis] >= 1 && shape[axis] <= length, "n must lie in [1, {}]", length);
  Strings inputs{x, builder.parameter("update", builder.weights("update", builder.value(x).type(),
                                                                shape, "uniform"))};
  const int64_t starts = stage.text("mode") == "circular" ? length : length - shape[axis] + 1;
  if (stage.has("write_indices"))
    inputs.push_back(
        add_list(builder, "starts", random_below(builder, "starts", {shape[0]}, starts)));
  return add_node(builder, stage, x, inputs);
}

void draw_tensor_scatter(NodeDraw& node) {
  const Shape shape = node.shape({3, 4, 4}, 600);
  node.stage.set("n", node.draw.between(1, shape[node.axis(std::ssize(shape))]));
  node.flag("write_indices", 75);
}

std::string add_one_hot(Builder& builder, const Stage& stage, const std::string& x) {
  const int64_t depth = stage.integer("depth");
  OPDIFF_REQUIRE(depth >= 1, "depth must be at least 1, but is {}", depth);
  const ElementType type = type_named(stage.text("to", "float32")).value();
  return add_node(builder, stage, x,
                  {x, add_scalar(builder, "depth", kInt64, static_cast<double>(depth)),
                   builder.parameter("values", Tensor::from_reals(type, {2}, {2, 5}))});
}

void draw_one_hot(NodeDraw& node) {
  node.axis(std::ssize(node.shape({1, 1, 2, 3}, 100)) + 1);
  if (node.draw.percent(85)) node.values = "grid";
  node.stage.set("depth", node.draw.pick({2, 3, 5, 5, 8, 17}));
  if (node.draw.percent(35)) node.stage.set("to", node.draw.pick({"int64", "int32"}));
}

std::string add_by_value(Builder& builder, const Stage& stage, const std::string& x) {
  require_not_empty(builder, x);
  require_one_call_or_symbolic_shapes(builder);
  const Tensor& data = builder.value(x);
  OPDIFF_REQUIRE(data.rank() > 0, "its input must not be a scalar");
  if (data.type_info().is_float() && stage.op == "nonzero") builder.require_no_subnormals();
  if (stage.op == "nonzero") return add_node(builder, stage, x, {x});
  if (stage.op == "unique") {
    if (data.type_info().is_float()) builder.require_ordinary_values();
    return add_node(builder, stage, x, {x}, {}, stage.has("indices") ? 4 : 1);
  }
  const int64_t length =
      stage.has("axis") ? data.shape()[axis_of(stage, data.rank())] : data.size();
  const Shape shape{stage.has("narrow") ? (length + 1) / 2 : length};
  return add_node(
      builder, stage, x,
      {x, builder.parameter("condition", builder.weights("condition", kBool, shape, ""))});
}

void draw_by_value(NodeDraw& node) {
  const Shape shape = node.shape({1, 2, 2, 3, 4}, 300);
  if (node.has_key("axis") && node.draw.percent(60)) node.axis(std::ssize(shape));
  node.flag("indices", 60);
  node.flag("narrow", 30);
}

// The data are the scores, of shape [batch, classes, boxes].
std::string add_suppression(Builder& builder, const Stage& stage, const std::string& x) {
  builder.require_ordinary_values();
  require_not_empty(builder, x);
  require_one_call_or_symbolic_shapes(builder);
  const Shape in = builder.shape(x);
  OPDIFF_REQUIRE(in.size() == 3, "its input must have rank 3, but has shape {}", to_text(in));
  const std::vector<double> scores = builder.value(x).reals();
  OPDIFF_REQUIRE(std::set(scores.begin(), scores.end()).size() == scores.size(),
                 "the order of equal scores is not defined");
  const auto threshold = [&](const char* key, float otherwise) {
    return builder.parameter(key, Tensor::from_reals(kFloat32, {1}, {stage.real(key, otherwise)}));
  };
  Strings inputs{
      builder.input("boxes", builder.weights("boxes", kFloat32, {in[0], in[2], 4}, "positive")), x,
      add_list(builder, "most", {stage.integer("n")}), threshold("iou_threshold", 0.5F)};
  if (stage.has("score_threshold")) inputs.push_back(threshold("score_threshold", 0));
  return add_node(builder, stage, x, inputs);
}

void draw_suppression(NodeDraw& node) {
  Draw& draw = node.draw;
  node.stage.set("shape", Shape{draw.between(1, 2), draw.between(1, 3), draw.between(2, 20)});
  node.stage.set("n", draw.pick({2, 5, 100}));
  if (draw.percent(60)) node.stage.set("iou_threshold", draw.pick({0.1F, 0.3F}));
  if (draw.percent(50)) node.stage.set("score_threshold", draw.pick({0.25F, -0.5F}));
}

bool clamp_negative_indices(const Site& site) {
  Tensor indices = *site.input(1);
  for (int64_t at = 0; at < indices.size(); ++at) {
    if (indices.int_at(at) < 0) indices.set_bits(at, 0);
  }
  return site.replace(1, indices);
}

}  // namespace

OperatorCases indexing_cases() {
  using namespace key_parts;
  OperatorCases cases{
      .faults = {{{"Gather", "GatherElements", "GatherND", "ScatterElements", "ScatterND"},
                  {"negative_index_as_zero", "a negative index is taken as 0"},
                  clamp_negative_indices}}};
  const Key index = word("index", kForm, {"int64", "int32"});
  const Key narrow = flag("narrow", kOperand, "a shorter operand");
  const auto add = [&](std::string_view op_type, size_t weight, BuildStage<Builder> build,
                       Keys keys) {
    keys.insert(keys.begin(), size("n"));
    append(keys, {flag("negative", kOperand, "a negative index"), second_key()});
    if (op_type == "Scatter")
      std::erase_if(keys, [](const Key& key) { return key.name == "negative"; });
    return add_node_cases(cases, {.op_types = {op_type},
                                  .keys = std::move(keys),
                                  .build = build,
                                  .draw = draw_indexing,
                                  .observe = build == add_by_tuples ? nullptr : observe_axis,
                                  .weight = weight});
  };
  add("Gather", 12, add_gather_node,
      {size("rows"), flag("scalar", kOperand, "a scalar index"), index});
  add("GatherElements", 6, add_by_elements, {narrow, index});
  add("ScatterElements", 6, add_by_elements, {narrow, index});
  add("Scatter", 1, add_by_elements, {narrow, index})[0].default_opset = [](ElementType) {
    return std::optional(10);
  };
  add("GatherND", 6, add_by_tuples, {size("depth"), number_key("batch_dims")});
  add("ScatterND", 6, add_by_tuples, {size("depth")});
  add_node_cases(cases, {.op_types = {"TensorScatter"},
                         .keys = {size("n"), flag("write_indices", kOperand)},
                         .build = add_tensor_scatter,
                         .draw = draw_tensor_scatter,
                         .weight = 1});
  add_node_cases(cases,
                 {.op_types = {"OneHot"},
                  .keys = {size("depth"), word("to", kOperand, {"float32", "int64", "int32"})},
                  .build = add_one_hot,
                  .draw = draw_one_hot,
                  .values = {}});
  for (const auto& [op_type, keys] :
       {std::pair<std::string_view, Keys>{"NonZero", {}},
        {"Unique", {flag("indices", kOperand, "an output of indices")}},
        {"Compress", {narrow}}}) {
    add_node_cases(cases, {.op_types = {op_type},
                           .keys = keys,
                           .build = add_by_value,
                           .draw = draw_by_value,
                           .values = {"sparse", "sparse", "grid", "grid"},
                           .weight = 2})[0]
        .reads_nodes = false;
  }
  add_node_cases(cases, {.op_types = {"NonMaxSuppression"},
                         .keys = {size("n"),
                                  {"iou_threshold", kFloat, kOperand, {}, "0.5"},
                                  {"score_threshold", kFloat, kOperand}},
                         .build = add_suppression,
                         .draw = draw_suppression,
                         .values = {},
                         .weight = 2});
  return cases;
}

}  // namespace opdiff

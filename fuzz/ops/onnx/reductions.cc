// The reductions, the rankings, the running sums and the softmaxes.

#include "fuzz/faults/common.h"
#include "fuzz/ops/neighbours.h"
#include "fuzz/ops/onnx/node_cases.h"
#include "fuzz/shrink/axes.h"
#include "reference_ops/schema/registry.h"

namespace opdiff {
namespace {

using enum ElementType;

void require_ordinary_floats(const Builder& builder, const std::string& x) {
  if (builder.value(x).type_info().is_float()) builder.require_ordinary_values();
}

std::string add_reduce_node(Builder& builder, const Stage& stage, const std::string& x) {
  const std::string_view op = stage.kind().op_type;
  require_ordinary_floats(builder, x);
  // The text gives the result for no elements since opset 18. That of the others is not finite.
  if (builder.opset() < 18 ||
      !is_one_of(op, {"ReduceSum", "ReduceProd", "ReduceL1", "ReduceL2", "ReduceSumSquare"}))
    require_not_empty(builder, x);
  const Ints axes = stage.ints("axes");
  OPDIFF_REQUIRE(
      !axes.empty() || stage.text("noop_with_empty_axes") != "1" ||
          is_one_of(op, {"ReduceSum", "ReduceMean", "ReduceProd", "ReduceMax", "ReduceMin"}),
      "without axes, the text leaves open whether noop_with_empty_axes skips all of {}", op);
  OPDIFF_REQUIRE(axes.empty() || !stage.has("empty_axes"), "empty_axes takes no axes");
  if (!axes.empty() && std::ranges::min(axes) < 0) builder.require_opset(11, "a negative axis");
  const int input_since = operator_named(op).input(1).since;
  if (stage.has("empty_axes")) builder.require_opset(input_since, "empty_axes");
  Strings inputs{x};
  Attributes attributes;
  if (builder.opset() >= input_since && (!axes.empty() || stage.has("empty_axes"))) {
    inputs.push_back(add_list(builder, "axes", axes));
  } else if (!axes.empty()) {
    attributes.emplace("axes", axes);
  }
  return require_finite(builder, add_node(builder, stage, x, inputs, attributes));
}

// Kernels sum a long axis in blocks, and on several threads.
void draw_long_axis(NodeDraw& node, Shape& shape, int64_t axis) {
  if (node.type == kFloat64 || info(node.type).bits == 16 || !node.draw.percent(6)) return;
  node.draw.limit(shape, 6);
  shape[axis] = node.draw.pick({300, 513, 1000, 1025, 4100});
  node.stage.set("shape", shape);
}

void draw_reduce_node(NodeDraw& node) {
  Draw& draw = node.draw;
  const std::string_view op = node.op_type();
  const bool is_integer = info(node.type).is_integer();
  // A long product overflows or underflows.
  Shape shape = node.shape({0, 1, 2, 2, 3, 3, 3, 4, 4, 4, 4, 5}, op == "ReduceProd" ? 30 : 2000);
  const int64_t rank = std::ssize(shape);
  if (op == "ReduceLogSum") node.values = "positive";
  if (is_integer && is_one_of(op, {"ReduceProd", "ReduceL2", "ReduceSumSquare"})) node.values = "";
  if (rank == 0 || draw.percent(15)) return node.flag("empty_axes", 35);
  Ints axes = draw.percent(45) ? Ints{draw.below(rank)} : draw.some_axes(rank);
  if (rank == 4 && draw.percent(25)) axes = draw.pick({Ints{2, 3}, Ints{1, 2}});
  if (op != "ReduceProd") draw_long_axis(node, shape, axes[0]);
  if (draw.percent(3)) {
    shape[draw.below(rank)] = 0;
    node.stage.set("shape", shape);
  }
  for (int64_t& axis : axes) axis -= node.opset >= 11 && draw.percent(25) ? rank : 0;
  node.stage.set("axes", axes);
}

void observe_reduce_node(const Observer& observer, const Stage& stage, const Shape& in,
                         const Shape& /*out*/) {
  Ints axes = observe_axes(observer, stage, std::ssize(in));
  if (axes.empty()) return;
  std::ranges::sort(axes);
  int64_t terms = 1;
  for (const int64_t axis : axes) terms *= in[axis];
  observer.size("the number of terms", terms);
  observer.fact(axes.back() + 1 == std::ssize(in), "the last axis is reduced");
  observer.fact(axes.back() + 1 != std::ssize(in), "the last axis is kept");
  observer.fact(axes[0] == 0, "the first axis is reduced");
  observer.fact(axes.back() - axes[0] >= std::ssize(axes), "the axes are not adjacent");
}

std::string add_along_own_axis(Builder& builder, const Stage& stage, const std::string& x) {
  require_ordinary_floats(builder, x);
  require_not_empty(builder, x);
  return require_finite(builder, add_node(builder, stage, x, {x}));
}

void draw_along_own_axis(NodeDraw& node) {
  Shape shape = node.shape();
  draw_long_axis(node, shape, node.axis(std::ssize(shape)));
}

// Its default is 1 before opset 13, and the last axis from there on.
void draw_softmax_node(NodeDraw& node) {
  node.draw.percent(20) ? static_cast<void>(node.shape()) : draw_along_own_axis(node);
}

void observe_softmax(const Observer& observer, const Stage& stage, const Shape& in,
                     const Shape& out) {
  if (stage.has("axis")) observe_axis(observer, stage, in, out);
}

std::string add_top_k(Builder& builder, const Stage& stage, const std::string& x) {
  require_ordinary_floats(builder, x);
  require_not_empty(builder, x);
  const int64_t k = stage.integer("k");
  OPDIFF_REQUIRE(k > 0, "k must be at least 1, but is {}", k);
  return builder.opset() < 10
             ? add_node(builder, stage, x, {x}, {{"k", k}}, 2)
             : add_node(builder, stage, x, {x, add_list(builder, "k", {k})}, {}, 2);
}

void draw_top_k(NodeDraw& node) {
  Shape shape = node.shape();
  const int64_t axis = node.axis(std::ssize(shape));
  draw_long_axis(node, shape, axis);
  node.stage.set("k", node.draw.pick({int64_t{1}, shape[axis], node.draw.between(1, shape[axis]),
                                      node.draw.between(1, std::min<int64_t>(shape[axis], 5))}));
  // Little can be judged of an unsorted result.
  if (node.draw.percent(60)) node.stage.erase("sorted");
}

std::string add_running(Builder& builder, const Stage& stage, const std::string& x) {
  require_ordinary_floats(builder, x);
  const std::string axis =
      add_scalar(builder, "axis", type_named(stage.text("index", "int64")).value(),
                 static_cast<double>(stage.integer("axis", 0)));
  return require_finite(builder, add_node(builder, stage, x, {x, axis}));
}

void draw_running(NodeDraw& node) {
  const bool multiplies = node.op_type() == "CumProd";
  node.axis(std::ssize(node.shape({1, 2, 2, 3, 3, 4}, multiplies ? 30 : 600)));
  if (multiplies) node.values = "";
  if (node.draw.percent(30)) node.stage.set("index", "int32");
}

void draw_determinant(NodeDraw& node) {
  Shape shape = node.shape({0, 1, 1, 2}, 8);
  shape.insert(shape.end(), 2, node.draw.between(1, info(node.type).bits == 16 ? 2 : 5));
  node.stage.set("shape", shape);
}

// Gives the node the meaning that its operator has on the other side of opset 13.
bool use_other_softmax(const Site& site, bool flattens) {
  if (site.graph.nodes.size() > 1 || (site.graph.opset < 13) == flattens) return false;
  site.node.attributes.emplace("axis", int64_t{flattens ? -1 : 1});
  site.graph.opset = flattens ? 12 : 13;
  return true;
}

// Replaces each element that `keeps` refuses by 0.
bool zero_elements(const Site& site, const std::function<bool(int64_t, double)>& keeps) {
  Tensor x = *site.input(0);
  for (int64_t at = 0; at < x.size(); ++at) {
    if (!keeps(at, x.real_at(at))) x.set_bits(at, 0);
  }
  return site.replace(0, x);
}

Hypotheses reduction_faults() {
  const OpTypes softmaxes{"Softmax", "LogSoftmax", "Hardmax"};
  Hypotheses faults{{softmaxes,
                     {"softmax_flattens", "the axes from axis on are merged, as before opset 13"},
                     [](const Site& site) { return use_other_softmax(site, true); }},
                    {softmaxes,
                     {"softmax_on_one_axis", "only one axis is used, as from opset 13"},
                     [](const Site& site) { return use_other_softmax(site, false); }},
                    {{"ReduceMax", "ReduceMin"},
                     {"extreme_starts_at_zero", "the running extreme starts at 0"},
                     [](const Site& site) {
                       const double sign = site.node.op_type == "ReduceMax" ? 1 : -1;
                       return zero_elements(
                           site, [&](int64_t, double value) { return sign * value > 0; });
                     }},
                    {{"ReduceSum", "ReduceMean", "ReduceL1", "ReduceL2", "ReduceSumSquare"},
                     {"last_term_lost", "the last element of each row is left out"},
                     [](const Site& site) {
                       const Shape shape = site.input(0)->shape();
                       return !shape.empty() && zero_elements(site, [&](int64_t at, double) {
                         return (at + 1) % shape.back() != 0;
                       });
                     }}};
  add_forced(faults, {"Softmax", "LogSoftmax", "Hardmax", "ArgMax", "ArgMin"}, "axis", int64_t{-1});
  add_forced(faults, {"ArgMax", "ArgMin"}, "select_last_index", int64_t{1});
  add_ignored(faults, {"ReduceSum", "ReduceMean", "ReduceMax", "ReduceMin", "ReduceProd"},
              {"axes"});
  add_computed_as(faults, "LogSoftmax", "Softmax");
  add_computed_as(faults, "ReduceL2", "ReduceSumSquare");
  add_computed_as(faults, "ReduceL1", "ReduceSum");
  add_computed_as(faults, "ReduceLogSumExp", "ReduceMax");
  return faults;
}

}  // namespace

OperatorCases reduction_cases() {
  using namespace key_parts;
  OperatorCases cases{.faults = reduction_faults()};
  const auto add_reductions = [&](const Words& op_types, size_t weight, const Words& values) {
    const auto read_axes = [](const NodeWithValues& source, Stage& stage) {
      source.copy_lists(1, {"axes"}, stage);
    };
    for (StageKind& kind : add_node_cases(
             cases,
             {.op_types = op_types,
             .keys = {axis_list(kOperand), flag("empty_axes", kForm, "an empty list of axes")},
             .build = add_reduce_node,
             .draw = draw_reduce_node,
             .read_node = read_axes,
             .observe = observe_reduce_node,
             .values = values,
             .weight = weight,
             .never_exported = {"empty_axes", "noop_with_empty_axes=1"}})) {
      kind.drop_axis = drop_reduced_axis;
      // A line that is read from a node has values of either sign.
      kind.reads_nodes = kind.op_type != "ReduceLogSum";
    }
  };
  add_reductions({"ReduceSum", "ReduceMean"}, 8, {"grid", "large", "sparse", "positive", "offset"});
  add_reductions({"ReduceMax", "ReduceMin"}, 6,
                 {"negative", "negative", "positive", "grid", "large"});
  add_reductions({"ReduceL1", "ReduceL2", "ReduceSumSquare", "ReduceLogSum"}, 3, kComputedValues);
  add_reductions({"ReduceLogSumExp"}, 4, {"large", "offset", "negative", "wide"});
  add_reductions({"ReduceProd"}, 3, {"grid", "negative", "positive"});
  add_node_cases(cases, {.op_types = {"ArgMax", "ArgMin"},
                         .build = add_along_own_axis,
                         .draw = draw_along_own_axis,
                         .observe = observe_axis,
                         .values = kRankedValues,
                         .weight = 5,
                         .never_exported = {"select_last_index=1"}});
  add_node_cases(cases, {.op_types = {"TopK"},
                         .keys = {size("k")},
                         .build = add_top_k,
                         .draw = draw_top_k,
                         .read_node = [](const NodeWithValues& source,
                                         Stage& stage) { source.copy_lists(1, {"k"}, stage); },
                         .observe = observe_axis,
                         .values = kRankedValues,
                         .weight = 6});
  for (const auto& [op_type, weight] : {std::pair{"CumSum", 5}, {"CumProd", 1}}) {
    add_node_cases(cases, {.op_types = {op_type},
                           .keys = {axis_numbers(number_key("axis", "0", kOperand)),
                                    word("index", kForm, {"int64", "int32"})},
                           .build = add_running,
                           .draw = draw_running,
                           .read_node = [](const NodeWithValues& source,
                                           Stage& stage) { source.copy_lists(1, {"axis"}, stage); },
                           .observe = observe_axis,
                           .values = {"grid", "positive", "sparse"},
                           .weight = static_cast<size_t>(weight)});
  }
  add_node_cases(cases, {.op_types = {"Det"},
                         .build = add_along_own_axis,
                         .draw = draw_determinant,
                         .values = {"grid", "sparse"},
                         .weight = 1})[0]
      .repair = make_square;
  for (const auto& [op_type, weight] :
       {std::pair{"Softmax", 10}, {"LogSoftmax", 6}, {"Hardmax", 2}}) {
    add_node_cases(cases,
                   {.op_types = {op_type},
                    .build = add_along_own_axis,
                    .draw = draw_softmax_node,
                    .observe = observe_softmax,
                    .values = {"large", "offset", "offset", "wide", "negative", "grid", "sparse"},
                    .weight = static_cast<size_t>(weight)});
  }
  return cases;
}

}  // namespace opdiff

#include "fuzz/case/key_parts.h"
#include "fuzz/case/traits.h"
#include "fuzz/ops/builtins/builtins.h"
#include "fuzz/shrink/axes.h"
#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

using enum ElementType;

std::string add_tflite_reduction(TfliteBuilder& builder, const Stage& stage, const std::string& x) {
  const std::string_view op = builtin_of(stage);
  is_one_of(op, {"MEAN", "REDUCE_PROD"}) ? require_numbers(builder, x)
                                         : require_numbers_or_integers(builder, x);
  const Ints axes = stage.has("axes") ? stage.ints("axes") : iota(builder.value(x).rank());
  const double reach = op == "MEAN" ? 1 : 8;
  const Declaration result = is_one_of(op, {"REDUCE_MAX", "REDUCE_MIN"})
                                 ? builder.like(x)
                                 : builder.ranging(-reach, reach);
  return builder.add(op, {x, builder.list("axes", axes)}, result, attributes_of(stage));
}

void draw_tflite_reduction(Draw& draw, ElementType type, Stage& stage) {
  // This is how models pool whole images, and runtimes have a kernel for it.
  if (builtin_of(stage) == "MEAN" && draw.percent(40)) {
    stage.set("shape", Shape{draw.between(1, 2), draw.between(1, 5), draw.between(1, 5),
                             draw.between(1, 40)});
    stage.set("axes", Ints{1, 2});
  } else {
    draw_any_shape(draw, type, stage);
    // A long product underflows.
    if (builtin_of(stage) == "REDUCE_PROD") stage.set("shape", draw.shape(draw.between(1, 4), 24));
    const int64_t rank = std::ssize(stage.ints("shape"));
    Ints axes = draw.some_axes(rank);
    for (int64_t& axis : axes) axis -= draw.rare_feature() ? rank : 0;
    stage.set("axes", axes);
  }
  stage.set_flag("keep_dims", draw.percent(50));
}

std::string add_along_axis(TfliteBuilder& builder, const Stage& stage, const std::string& x) {
  require_numbers_or_integers(builder, x);
  const std::string_view op = builtin_of(stage);
  const std::string axis = builder.int32s({}, {stage.integer("axis", 0)});
  if (op == "CUMSUM") return builder.move(op, {x, axis}, attributes_of(stage));
  // The number is that of int32 among TFLite's types.
  return builder.add(op, {x, axis}, {kInt32}, {{"output_type", int64_t{2}}});
}

void draw_along_axis(Draw& draw, ElementType type, Stage& stage) {
  draw_any_shape(draw, type, stage);
  const int64_t rank = std::ssize(stage.ints("shape"));
  const int64_t axis = draw.between(-rank, rank - 1);
  if (axis != 0) stage.set("axis", axis);
  for (const char* key : {"exclusive", "reverse"})
    stage.set_flag(key, find_key(stage.keys(), key) && draw.feature());
}

}  // namespace

OperatorCases tflite_reduction_cases() {
  using namespace key_parts;
  OperatorCases cases{.families = {builtin_family("reduce")}};
  for (const char* op_type :
       {"tfl.MEAN", "tfl.SUM", "tfl.REDUCE_PROD", "tfl.REDUCE_MAX", "tfl.REDUCE_MIN"}) {
    StageKind& kind = cases.stages.emplace_back(
        builtin_stage(op_type, "reduce", {axis_list(kOperand), flag("keep_dims", kAttribute)},
                      add_tflite_reduction, draw_tflite_reduction));
    kind.read_node = [](const NodeWithValues& source, Stage& stage) {
      source.copy_lists(1, {"axes"}, stage);
    };
    kind.observe = [](const Observer& observer, const Stage& stage, const Shape& in,
                      const Shape& /*out*/) { observe_axes(observer, stage, std::ssize(in)); };
  }
  for (const std::string_view op_type : {"tfl.ARG_MAX", "tfl.ARG_MIN", "tfl.CUMSUM"}) {
    Keys keys{axis_numbers({"axis", kInt, kOperand, {}, "0"})};
    if (op_type == "tfl.CUMSUM")
      append(keys, {flag("exclusive", kAttribute), flag("reverse", kAttribute)});
    cases.stages.push_back(builtin_stage(op_type, "reduce", keys, add_along_axis, draw_along_axis));
    cases.stages.back().read_node = [](const NodeWithValues& source, Stage& stage) {
      source.copy_lists(1, {"axis"}, stage);
    };
  }
  add_ignored_options(cases.faults, cases.stages);
  return cases;
}

}  // namespace opdiff

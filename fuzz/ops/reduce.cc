#include "fuzz/case/key_parts.h"
#include "fuzz/case/traits.h"
#include "fuzz/ops/neighbours.h"
#include "fuzz/ops/registry.h"

namespace opdiff {
namespace {

std::string add_reduction(Builder& builder, const Stage& stage, const std::string& x) {
  require_float_arithmetic(builder);
  OPDIFF_REQUIRE(builder.value(x).size() > 0, "its input must not be empty");
  const std::string function = stage.text("function");
  const std::string_view op_type = function == "mean"  ? "ReduceMean"
                                   : function == "max" ? "ReduceMax"
                                                       : "ReduceSum";
  if (!stage.has("axes")) return builder.add(op_type, {x}, attributes_of(stage));
  if (std::ranges::min(stage.ints("axes")) < 0) builder.require_opset(11, "a negative axis");
  return builder.add_with_axes(op_type, x, stage.ints("axes"), op_type == "ReduceSum" ? 13 : 18,
                               attributes_of(stage));
}

void observe_reduction(const Observer& observer, const Stage& stage, const Shape& in,
                       const Shape& /*out*/) {
  observe_axes(observer, stage, std::ssize(in));
}

}  // namespace

OperatorCases reduce_cases() {
  using namespace key_parts;
  OperatorCases cases{
      .stages = {
          {.name = "reduce",
           .keys = on_tensor({word("function", kOperand, {"sum", "mean", "max"}),
                              axis_list(kOperand), word("keepdims", kAttribute, {"1", "0"})}),
           .build = add_reduction,
           .observe = observe_reduction,
           .drop_axis = drop_reduced_axis}}};
  return cases;
}

}  // namespace opdiff

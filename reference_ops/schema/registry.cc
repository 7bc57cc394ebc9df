#include "reference_ops/schema/registry.h"

#include "reference_ops/core/collections.h"
#include "reference_ops/glue/glue.h"
#include "reference_ops/ops/recurrent/recurrent.h"
#include "reference_ops/ops/resize/resize.h"
#include "reference_ops/ops/slice/slice.h"
#include "reference_ops/ops/transpose/transpose.h"
#include "reference_ops/tflite/operators.h"

namespace opdiff {
namespace {

Operators all_operators() {
  Operators all;
  for (const auto family :
       {recurrent_operators, slice_operators, transpose_operators, resize_operators,
        reshaping_operators, joining_operators, constant_operators, elementwise_operators,
        conversion_operators, summing_operators, tfl::all_operators}) {
    append(all, family());
  }
  return all;
}

void check_attribute(const Operator& op, const std::string& name, int opset) {
  if (name == "consumed_inputs" && opset < 6)
    return;  // a hint about memory, which changes no result
  const auto rule = std::ranges::find(op.attributes, name, &AttributeRule::name);
  OPDIFF_REQUIRE(rule != op.attributes.end(), "the reference's {} has no attribute '{}'",
                 op.op_type, name);
  OPDIFF_REQUIRE(opset >= rule->since, "attribute {} needs opset {}, but the model has opset {}",
                 name, rule->since, opset);
  OPDIFF_REQUIRE(opset <= rule->until,
                 "attribute '{}' exists only up to opset {}, but the model has opset {}", name,
                 rule->until, opset);
}

}  // namespace

const Operator& operator_for(const Node& node, int opset) {
  static const Operators operators = all_operators();
  const auto op = std::ranges::find(operators, node.op_type, &Operator::op_type);
  OPDIFF_REQUIRE(op != operators.end(), "the reference has no operator {}", node.op_type);
  OPDIFF_REQUIRE(opset >= op->since,
                 "the reference's {} needs opset {}, but the model has opset {}", node.op_type,
                 op->since, opset);
  OPDIFF_REQUIRE(node.inputs.size() <= op->max_inputs, "it takes at most {} inputs, but has {}",
                 op->max_inputs, node.inputs.size());
  OPDIFF_REQUIRE(node.outputs.size() <= op->max_outputs, "it gives at most {} outputs, but has {}",
                 op->max_outputs, node.outputs.size());
  for (const auto& attribute : node.attributes) check_attribute(*op, attribute.first, opset);
  return *op;
}

}  // namespace opdiff

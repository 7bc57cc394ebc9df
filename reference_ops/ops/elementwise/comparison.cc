
#include "reference_ops/core/gather.h"
#include "reference_ops/schema/operator.h"

namespace opdiff {
namespace {

// These take no floats. They serve the conditions of loops, which compare counters.
Tensors infer_comparison(const Invocation& call) {
  require_type(call.input(0), "x", {ElementType::kInt32, ElementType::kInt64, ElementType::kBool});
  require_same_type(call.input(0), "x", call.input(1), "y");
  return {Tensor::placeholder(ElementType::kBool,
                              broadcast_shapes(call.inputs[0]->shape(), call.inputs[1]->shape()))};
}

template <class Test>
Tensors compare(const Invocation& call) {
  const Shape shape = infer_comparison(call)[0].shape();
  Ints results = broadcast_to(*call.inputs[0], shape).ints();
  std::ranges::transform(results, broadcast_to(*call.inputs[1], shape).ints(), results.begin(),
                         Test());
  return {Tensor::from_ints(ElementType::kBool, shape, results)};
}

template <class Test>
Bounds bound_comparison(const BoundInvocation& bounding) {
  const Tensor nominal = compare<Test>(bounding.call)[0];
  if (std::ranges::none_of(bounding.inputs, &Bound::has_undefined_element)) return {Bound(nominal)};
  return {Bound(nominal, Intervals(nominal.size(), Interval::unbounded()))};
}

template <class Test>
Operator comparison(std::string_view op_type, OperandRole role) {
  return {.op_type = op_type,
          .family = "elementwise",
          .kind = OperatorKind::kElementwise,
          .inputs = {{"x", role}, {"y", role}},
          .infer = infer_comparison,
          .evaluate = compare<Test>,
          .bound = bound_comparison<Test>,
          .has_precision_causes = false};
}

}  // namespace

Operators comparison_operators() {
  return {
      comparison<std::less<>>("tfl.LESS", OperandRole::kCompared),
      comparison<std::logical_and<>>("tfl.LOGICAL_AND", OperandRole::kData),
  };
}

}  // namespace opdiff

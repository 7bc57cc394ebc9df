
#include "reference_ops/core/collections.h"
#include "reference_ops/numerics/dot_products.h"
#include "reference_ops/ops/transpose/transpose.h"

namespace opdiff {
namespace {

// Each row of `a` holds the elements that one result reduces.
DotProducts plan_sum(const Invocation& call) {
  const Tensor& data = call.input(0);
  Ints axes = resolve_distinct_axes(call.list_parameter(1).value_or(Ints{}), data.rank(), "axes");
  if (axes.empty() && !flag_of(call.node, "noop_with_empty_axes")) {
    axes = iota(data.rank());
  }
  DotProducts dot{{}};
  dot.depth = 1;
  Ints perm;
  for (int64_t axis = 0; axis < data.rank(); ++axis) {
    const bool reduced = contains(axes, axis);
    (reduced ? dot.depth : dot.rows) *= data.shape()[axis];
    if (!reduced) perm.push_back(axis);
    if (!reduced || flag_of(call.node, "keepdims")) {
      dot.shape.push_back(reduced ? 1 : data.shape()[axis]);
    }
  }
  append(perm, axes);
  dot.a = listed_positions(transpose(positions_in(data), perm));
  return dot;
}

DotProducts plan_mean(const Invocation& call) {
  DotProducts dot = plan_sum(call);
  dot.divisor = static_cast<double>(dot.depth);
  return dot;
}

Tensors reduce_max(const Invocation& call) {
  const DotProducts groups = plan_sum(call);
  const Tensor& data = *call.inputs[0];
  Tensor y(data.type(), groups.shape);
  for (int64_t i = 0; i < y.size(); ++i) {
    y.set_real(i, data.type() == ElementType::kBool ? 0 : -HUGE_VAL);
    for (const int64_t from : std::span(groups.a).subspan(i * groups.depth, groups.depth)) {
      const bool greater = data.type_info().kind == TypeKind::kSigned
                               ? data.int_at(from) > y.int_at(i)
                           : data.type_info().is_float() ? data.real_at(from) > y.real_at(i)
                                                         : data.bits_at(from) > y.bits_at(i);
      if (greater || std::isnan(data.real_at(from))) y.set_bits(i, data.bits_at(from));
    }
  }
  return {y};
}

Bounds bound_reduce_max(const BoundInvocation& bounding) {
  if (bounding.inputs[0]->exact() && !bounding.call.inputs[0]->type_info().is_float())
    return {Bound(reduce_max(bounding.call)[0])};
  const DotProducts groups = plan_sum(bounding.call);
  const Intervals data = bounding.inputs[0]->loaded(bounding.model());
  Intervals ranges(groups.rows, Interval::point(-HUGE_VAL));
  for (int64_t i = 0; i < std::ssize(groups.a); ++i) {
    Interval& most = ranges[i / groups.depth];
    const Interval value = data[groups.a[i]];
    most = {std::max(most.low, value.low), std::max(most.high, value.high)};
  }
  return {Bound(reduce_max(bounding.call)[0], std::move(ranges))};
}

Tensors infer_reduce_max(const Invocation& call) {
  const Shape shape = plan_sum(call).shape;
  return {Tensor::placeholder(call.inputs[0]->type(), shape)};
}

// Adds what all reductions share. Their axes became an input in different opsets.
Operator reducing(int axes_input_since, Operator op) {
  op.family = "reduce";
  op.inputs = {
      {"data", op.kind == OperatorKind::kSelect ? OperandRole::kMoved : OperandRole::kData},
      {"axes", OperandRole::kSetting, Arity::kOptional, axes_input_since}};
  op.attributes = {
      {.name = "axes", .until = axes_input_since - 1, .layout = AttributeLayout::kList},
      {.name = "keepdims", .default_value = 1},
      {.name = "noop_with_empty_axes", .since = axes_input_since, .default_value = 0}};
  return op;
}

}  // namespace

Operators reduce_operators() {
  return {
      reducing(13, summing(plan_sum, {.op_type = "ReduceSum", .kind = OperatorKind::kReduction})),
      reducing(18, summing(plan_mean, {.op_type = "ReduceMean", .kind = OperatorKind::kReduction})),
      reducing(18, {.op_type = "ReduceMax",
                    .kind = OperatorKind::kSelect,
                    .infer = infer_reduce_max,
                    .evaluate = reduce_max,
                    .bound = bound_reduce_max}),
  };
}

}  // namespace opdiff

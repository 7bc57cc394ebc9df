#include "reference_ops/core/collections.h"
#include "reference_ops/core/gather.h"
#include "reference_ops/glue/glue.h"
#include "reference_ops/numerics/dot_products.h"
#include "reference_ops/ops/transpose/transpose.h"

namespace opdiff {
namespace {

Tensor swap_last_axes(const Tensor& matrices) {
  Ints perm = iota(matrices.rank());
  std::swap(perm[perm.size() - 1], perm[perm.size() - 2]);
  return transpose(matrices, perm);
}

// Both hold positions: `a` as [..., rows, depth] and `b` as [..., columns, depth].
DotProducts product_of(const Invocation& call, const Tensor& a, const Tensor& b) {
  require_same_type(*call.inputs[0], "A", *call.inputs[1], "B");
  DotProducts dot{broadcast_shapes({a.shape().begin(), a.shape().end() - 2},
                                   {b.shape().begin(), b.shape().end() - 2})};
  dot.batches = element_count(dot.shape);
  dot.rows = a.shape()[a.rank() - 2];
  dot.columns = b.shape()[b.rank() - 2];
  dot.depth = a.shape().back();
  OPDIFF_REQUIRE(b.shape().back() == dot.depth,
                 "A and B must have the same inner length, but have {} and {}", dot.depth,
                 b.shape().back());
  const auto batched = [&](int64_t first, int64_t second) {
    Shape shape = dot.shape;
    append(shape, {first, second});
    element_count(shape);
    return shape;
  };
  dot.a = broadcast_to(a, batched(dot.rows, dot.depth)).ints();
  dot.b = broadcast_to(b, batched(dot.columns, dot.depth)).ints();
  dot.shape = batched(dot.rows, dot.columns);
  return dot;
}

DotProducts plan_matmul(const Invocation& call) {
  const Tensor a = counting_tensor(call.input(0, "A").shape());
  const Tensor b = counting_tensor(call.input(1, "B").shape());
  OPDIFF_REQUIRE(a.rank() > 0 && b.rank() > 0,
                 "A and B must not be scalars, but have shapes {} and {}", to_text(a.shape()),
                 to_text(b.shape()));
  DotProducts dot = product_of(call, a.rank() == 1 ? a.reshaped({1, a.size()}) : a,
                               b.rank() == 1 ? b.reshaped({1, b.size()}) : swap_last_axes(b));
  if (a.rank() == 1) dot.shape.erase(dot.shape.end() - 2);
  if (b.rank() == 1) dot.shape.pop_back();
  return dot;
}

// From this opset, A may have any rank, and a beta of 0 leaves C out even if it is not finite.
constexpr int kOpsetOfGeneralGemm = 29;

DotProducts plan_gemm(const Invocation& call) {
  const Tensor a = counting_tensor(call.input(0, "A").shape());
  const Tensor b = counting_tensor(call.input(1, "B").shape());
  const bool is_general = call.opset >= kOpsetOfGeneralGemm;
  OPDIFF_REQUIRE((is_general ? a.rank() > 0 : a.rank() == 2) && b.rank() == 2,
                 "{}, but have shapes {} and {}",
                 is_general ? "A must have an axis, and B rank 2" : "A and B must have rank 2",
                 to_text(a.shape()), to_text(b.shape()));
  const Tensor rows = a.rank() == 1                              ? a.reshaped({1, a.size()})
                      : call.node.get<int64_t>("transA", 0) != 0 ? swap_last_axes(a)
                                                                 : a;
  DotProducts dot =
      product_of(call, rows, call.node.get<int64_t>("transB", 0) != 0 ? b : swap_last_axes(b));
  if (a.rank() == 1) dot.shape.erase(dot.shape.begin());
  dot.alpha = call.node.get("alpha", 1.0F);
  dot.beta = call.node.get("beta", 1.0F);
  if (const Tensor* c = call.optional_input(2)) {
    require_same_type(*call.inputs[0], "A", *c, "C");
    dot.c = broadcast_positions(c->shape(), dot.shape);
    if (is_general && dot.beta == 0) dot.c.reset();
  }
  return dot;
}

// Each row of `a` holds the elements that one result reduces.
DotProducts plan_sum(const Invocation& call) {
  const Tensor& data = call.input(0, "data");
  const int axes_input_since = call.node.op_type == "ReduceSum" ? 13 : 18;
  Ints axes = resolve_distinct_axes(
      call.list_parameter(1, "axes", axes_input_since).value_or(Ints{}), data.rank(), "axes");
  if (axes.empty() && call.node.get<int64_t>("noop_with_empty_axes", 0) == 0) {
    axes = iota(data.rank());
  }
  DotProducts dot{{}};
  dot.depth = 1;
  Ints perm;
  for (int64_t axis = 0; axis < data.rank(); ++axis) {
    const bool reduced = contains(axes, axis);
    (reduced ? dot.depth : dot.rows) *= data.shape()[axis];
    if (!reduced) perm.push_back(axis);
    if (!reduced || call.node.get<int64_t>("keepdims", 1) != 0) {
      dot.shape.push_back(reduced ? 1 : data.shape()[axis]);
    }
  }
  append(perm, axes);
  dot.a = transpose(counting_tensor(data.shape()), perm).ints();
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

Bounds bound_max(const BoundInvocation& bounding) {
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

template <DotProducts (*kPlan)(const Invocation&)>
Operator summing(std::string_view op_type, size_t inputs, std::vector<AttributeRule> attributes) {
  return {
      op_type,
      1,
      inputs,
      1,
      std::move(attributes),
      [](const Invocation& call) { return Tensors{kPlan(call).evaluate(call)}; },
      [](const BoundInvocation& bounding) { return Bounds{kPlan(bounding.call).bound(bounding)}; }};
}

std::vector<AttributeRule> reduction_attributes(int axes_input_since) {
  return {
      {"axes", 1, axes_input_since - 1}, {"keepdims"}, {"noop_with_empty_axes", axes_input_since}};
}

}  // namespace

Operators summing_operators() {
  return {
      summing<plan_matmul>("MatMul", 2, {}),
      summing<plan_gemm>("Gemm", 3,
                         {{"alpha"}, {"beta"}, {"transA"}, {"transB"}, {"broadcast", 1, 6}}),
      summing<plan_sum>("ReduceSum", 2, reduction_attributes(13)),
      summing<plan_mean>("ReduceMean", 2, reduction_attributes(18)),
      {"ReduceMax", 1, 2, 1, reduction_attributes(18), reduce_max, bound_max},
  };
}

}  // namespace opdiff

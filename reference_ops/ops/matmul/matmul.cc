#include "reference_ops/core/collections.h"
#include "reference_ops/core/gather.h"
#include "reference_ops/numerics/dot_products.h"
#include "reference_ops/ops/transpose/transpose.h"
#include "reference_ops/schema/operator.h"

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
  dot.a = listed_positions(broadcast_to(a, batched(dot.rows, dot.depth)));
  dot.b = listed_positions(broadcast_to(b, batched(dot.columns, dot.depth)));
  dot.shape = batched(dot.rows, dot.columns);
  return dot;
}

DotProducts plan_matmul(const Invocation& call) {
  const Tensor a = positions_in(call.input(0));
  const Tensor b = positions_in(call.input(1));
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
  const Tensor a = positions_in(call.input(0));
  const Tensor b = positions_in(call.input(1));
  const bool is_general = call.opset >= kOpsetOfGeneralGemm;
  OPDIFF_REQUIRE((is_general ? a.rank() > 0 : a.rank() == 2) && b.rank() == 2,
                 "{}, but have shapes {} and {}",
                 is_general ? "A must have an axis, and B rank 2" : "A and B must have rank 2",
                 to_text(a.shape()), to_text(b.shape()));
  const Tensor rows = a.rank() == 1                  ? a.reshaped({1, a.size()})
                      : flag_of(call.node, "transA") ? swap_last_axes(a)
                                                     : a;
  DotProducts dot = product_of(call, rows, flag_of(call.node, "transB") ? b : swap_last_axes(b));
  if (a.rank() == 1) dot.shape.erase(dot.shape.begin());
  dot.alpha = attribute_of<float>(call.node, "alpha");
  dot.beta = attribute_of<float>(call.node, "beta");
  if (const Tensor* c = call.optional_input(2)) {
    require_same_type(*call.inputs[0], "A", *c, "C");
    dot.c = listed_positions(broadcast_to(positions_in(*c), dot.shape));
    if (is_general && dot.beta == 0) dot.c.reset();
  }
  return dot;
}

}  // namespace

Operators matmul_operators() {
  using enum OperandRole;
  return {
      summing(plan_matmul, {.op_type = "MatMul",
                            .family = "matmul",
                            .kind = OperatorKind::kSumOfProducts,
                            .inputs = {{"A", kData}, {"B", kWeights}}}),
      summing(plan_gemm, {.op_type = "Gemm",
                          .family = "matmul",
                          .kind = OperatorKind::kSumOfProducts,
                          .inputs = {{"A", kData}, {"B", kWeights}, {"C", kBias, Arity::kOptional}},
                          .attributes = {{.name = "alpha", .default_value = 1.0F},
                                         {.name = "beta", .default_value = 1.0F},
                                         {.name = "transA", .default_value = 0},
                                         {.name = "transB", .default_value = 0},
                                         {.name = "broadcast", .until = 6, .default_value = 0}}}),
  };
}

}  // namespace opdiff

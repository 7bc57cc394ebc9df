#include "reference_ops/ops/matmul/matmul.h"

#include "reference_ops/numerics/contraction/rounded_sums.h"
#include "reference_ops/numerics/contraction/sum_bounds.h"

namespace opdiff {
namespace {

// One factor of a product, as a stack of matrices whose inner axis is summed over.
struct MatrixStack {
  MatrixStack(const Shape& shape, bool inner_is_last) : is_vector(shape.size() == 1) {
    if (is_vector) {
      inner = shape[0];
      return;
    }
    stack.assign(shape.begin(), shape.end() - 2);
    inner = shape[stack.size()];
    outer = shape.back();
    inner_step = outer;
    if (inner_is_last) {
      std::swap(inner, outer);
      std::swap(inner_step, outer_step);
    }
  }

  bool is_vector;  // it has no outer axis, and gives the result none
  Shape stack;
  int64_t outer = 1;
  int64_t inner = 1;
  int64_t outer_step = 1;
  int64_t inner_step = 1;
};

ProductSums matrix_product(const MatrixStack& a, const MatrixStack& b, const Shape& c) {
  OPDIFF_REQUIRE(a.inner == b.inner, "A and B must have the same inner length, but have {} and {}",
                 a.inner, b.inner);
  Shape shape = broadcast_shapes(a.stack, b.stack);
  const Ints in_a = broadcast_steps(a.stack, shape);
  const Ints in_b = broadcast_steps(b.stack, shape);
  std::vector<Offsets> steps;
  for (size_t k = 0; k < shape.size(); ++k)
    steps.push_back({in_a[k] * a.outer * a.inner, in_b[k] * b.outer * b.inner});
  if (!a.is_vector) {
    shape.push_back(a.outer);
    steps.push_back({.a = a.outer_step});
  }
  if (!b.is_vector) {
    shape.push_back(b.outer);
    steps.push_back({.b = b.outer_step});
  }
  element_count(shape);
  const Ints in_c = broadcast_steps(c, shape);
  const Ints in_y = row_major_strides(shape);
  Contraction whole{.depth = {{a.inner, {a.inner_step, b.inner_step}}}};
  for (size_t k = 0; k < shape.size(); ++k)
    whole.add_result_axis({shape[k], {steps[k].a, steps[k].b, in_c[k], in_y[k]}});
  return ProductSums::of(std::move(shape), std::move(whole));
}

NodeSums plan_matmul(const Invocation& call) {
  NodeSums plan{matmul_sums(call.input(0).shape(), call.input(1).shape())};
  require_same_type(call.input(0), "A", call.input(1), "B");
  require_number(call.input(0), "the input");
  return plan;
}

// From this opset, A may have any rank, and a beta of 0 leaves C out even if it is not finite.
constexpr int kOpsetOfGeneralGemm = 29;

NodeSums plan_gemm(const Invocation& call) {
  const Tensor& a = call.input(0);
  const Tensor& b = call.input(1);
  const Tensor* c = call.optional_input(2);
  const bool is_general = call.opset >= kOpsetOfGeneralGemm;
  OPDIFF_REQUIRE((is_general ? a.rank() > 0 : a.rank() == 2) && b.rank() == 2,
                 "{}, but have shapes {} and {}",
                 is_general ? "A must have an axis, and B rank 2" : "A and B must have rank 2",
                 to_text(a.shape()), to_text(b.shape()));
  require_same_type(a, "A", b, "B");
  if (c) require_same_type(a, "A", *c, "C");
  require_number(a, "the input");
  NodeSums plan{matrix_product({a.shape(), !flag_of(call.node, "transA")},
                               {b.shape(), flag_of(call.node, "transB")},
                               c ? c->shape() : Shape{})};
  plan.sums.alpha = attribute_of<float>(call.node, "alpha");
  plan.sums.beta = attribute_of<float>(call.node, "beta");
  if (c && !(is_general && plan.sums.beta == 0)) plan.c = 2;
  return plan;
}

}  // namespace

ProductSums matmul_sums(const Shape& a, const Shape& b) {
  OPDIFF_REQUIRE(!a.empty() && !b.empty(), "A and B must not be scalars, but have shapes {} and {}",
                 to_text(a), to_text(b));
  return matrix_product({a, true}, {b, false}, {});
}

Operator summing_products(NodeSums (*plan)(const Invocation&), Operator op) {
  op.infer = [plan](const Invocation& call) {
    return Tensors{Tensor::placeholder(call.input(0).type(), plan(call).sums.shape)};
  };
  op.evaluate = [plan](const Invocation& call) {
    const auto [sums, a, b, c] = plan(call);
    return Tensors{rounded_sums(sums, call.input(a), call.input(b), c ? call.inputs[*c] : nullptr,
                                call.options.definition_only)};
  };
  if (op.bound) return op;
  op.bound = [plan](const BoundInvocation& bounding) {
    const auto [sums, a, b, c] = plan(bounding.call);
    const std::vector<const Bound*>& inputs = bounding.inputs;
    Bounds results;
    results.push_back(
        bound_sums(sums, {*inputs[a], *inputs[b], c ? inputs[*c] : nullptr}, bounding.model()));
    return results;
  };
  return op;
}

Operators matmul_operators() {
  using enum OperandRole;
  return {
      summing_products(plan_matmul, {.op_type = "MatMul",
                                     .family = "matmul",
                                     .kind = OperatorKind::kSumOfProducts,
                                     .inputs = {{"A", kData}, {"B", kWeights}}}),
      summing_products(plan_gemm,
                       {.op_type = "Gemm",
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

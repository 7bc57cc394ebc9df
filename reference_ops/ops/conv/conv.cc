#include "reference_ops/numerics/contraction/sum_bounds.h"
#include "reference_ops/ops/conv/geometry.h"
#include "reference_ops/ops/conv/winograd.h"
#include "reference_ops/ops/matmul/matmul.h"

namespace opdiff {
namespace {

template <bool kIsTransposed>
NodeSums plan_conv(const Invocation& call) {
  require_conv_floats(call);
  const ConvGeometry geometry = (kIsTransposed ? ConvGeometry::transposed : ConvGeometry::forward)(
      call.node, call.input(0).shape(), call.input(1).shape());
  NodeSums plan{kIsTransposed ? geometry.transposed_sums() : geometry.sums(), 1, 0};
  if (const Tensor* bias = call.optional_input(2)) {
    geometry.check_bias(*bias);
    plan.c = 2;
  }
  return plan;
}

Bounds bound_conv(const BoundInvocation& bounding) {
  const Invocation& call = bounding.call;
  const NodeSums plan = plan_conv<false>(call);
  const Tensor& x = call.input(0);
  const Tensor& w = call.input(1);
  const std::optional<Tensor> winograd = winograd_allowance(
      ConvGeometry::forward(call.node, x.shape(), w.shape()), x, w, bounding.model());
  Bounds results;
  results.push_back(
      bound_sums(plan.sums,
                 {*bounding.inputs[1], *bounding.inputs[0], plan.c ? bounding.inputs[2] : nullptr,
                  winograd ? &*winograd : nullptr},
                 bounding.model()));
  return results;
}

}  // namespace

Operators conv_operators() {
  using enum OperandRole;
  using enum AttributeLayout;
  const std::vector<InputRule> inputs{
      {"X", kData}, {"W", kWeights}, {"B", kBias, Arity::kOptional}};
  return {
      summing_products(plan_conv<false>, {.op_type = "Conv",
                                          .family = "conv",
                                          .kind = OperatorKind::kSumOfProducts,
                                          .inputs = inputs,
                                          .attributes = conv_attributes({conv_auto_pad()}),
                                          .bound = bound_conv}),
      summing_products(
          plan_conv<true>,
          {.op_type = "ConvTranspose",
           .family = "conv_transpose",
           .kind = OperatorKind::kSumOfProducts,
           .inputs = inputs,
           .attributes = conv_attributes({conv_auto_pad(),
                                          {.name = "output_padding", .layout = kPerSpatialAxis},
                                          {.name = "output_shape", .layout = kPerSpatialAxis}})})};
}

}  // namespace opdiff

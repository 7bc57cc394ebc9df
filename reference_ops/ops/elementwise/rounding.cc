
#include "reference_ops/schema/operator.h"

namespace opdiff {
namespace {

Tensors infer_rounding(const Invocation& call) {
  const Tensor& x = call.input(0);
  require_float(x, "the input");
  return {Tensor::placeholder(x.type(), x.shape())};
}

// An operator that rounds floats to whole numbers. Its result is exact, and keeps the sign of zero.
Operator rounding(std::string_view op_type, double (*to_whole)(double)) {
  const auto evaluate = [=](const Invocation& call) {
    infer_rounding(call);
    Tensor y = call.input(0);
    for (int64_t i = 0; i < y.size(); ++i) y.set_real(i, to_whole(y.real_at(i)));
    return Tensors{y};
  };
  const auto bound = [=](const BoundInvocation& bounding) {
    const Tensor nominal = evaluate(bounding.call)[0];
    Intervals ranges = bounding.inputs[0]->loaded(bounding.model());
    for (Interval& range : ranges) range = map_ends(range, to_whole);
    return Bounds{Bound(nominal, std::move(ranges))};
  };
  return {.op_type = op_type,
          .family = "elementwise",
          .kind = OperatorKind::kElementwise,
          .inputs = {{"X", OperandRole::kTerm}},
          .infer = infer_rounding,
          .evaluate = evaluate,
          .bound = bound,
          .has_precision_causes = false};
}

}  // namespace

Operators rounding_operators() {
  return {
      rounding("Floor", std::floor),
      rounding("Ceil", std::ceil),
  };
}

}  // namespace opdiff

#include "reference_ops/ops/elementwise/unary.h"

#include "reference_ops/numerics/decide.h"
#include "reference_ops/numerics/functions.h"

namespace opdiff {
namespace {

const Tensor& unary_operand(const Invocation& call, const UnaryFunction& function) {
  const Tensor& x = call.input(0);
  function.on_integers ? require_number(x, "X") : require_float(x, "the input");
  return x;
}

Tensor evaluate_unary(const Invocation& call, const UnaryFunction& function) {
  Tensor y = unary_operand(call, function);
  if (y.type_info().is_integer()) {
    function.on_integers(y);
    return y;
  }
  for (int64_t i = 0; i < y.size(); ++i) {
    const double x = y.real_at(i);
    const auto decided = decide(function.enclose(Interval::point(x), {}), y.type_info());
    y.set_real(i, decided && !call.options.definition_only
                      ? *decided
                      : correctly_rounded(y.type_info().format,
                                          [&](int bits) { return function.exact(Real(x, bits)); }));
  }
  return y;
}

Bound bound_unary(const BoundInvocation& bounding, const UnaryFunction& function) {
  Tensor nominal = evaluate_unary(bounding.call, function);
  const ErrorModel model = bounding.model();
  Intervals ranges = bounding.inputs[0]->loaded(model);
  for (Interval& range : ranges) range = model.store(function.enclose(range, model));
  return {std::move(nominal), std::move(ranges)};
}

}  // namespace

UnaryFunction increasing_function(MpfrFunction exact, double (*in_double)(double)) {
  return {[=](const Real& x) { return increasing(x, exact); },
          [=](Interval x, const ErrorModel& model) { return increasing(x, model, in_double); }};
}

Operator unary(Operator op, const UnaryFunction& function) {
  return unary(std::move(op), [function](const Node&) { return function; });
}

Operator unary(Operator op, const std::function<UnaryFunction(const Node&)>& function_of) {
  op.kind = OperatorKind::kElementwise;
  op.inputs = {{"X", OperandRole::kData}};
  op.infer = [=](const Invocation& call) {
    const Tensor& x = unary_operand(call, function_of(call.node));
    return Tensors{Tensor::placeholder(x.type(), x.shape())};
  };
  op.evaluate = [=](const Invocation& call) {
    return Tensors{evaluate_unary(call, function_of(call.node))};
  };
  op.bound = [=](const BoundInvocation& bounding) {
    return Bounds{bound_unary(bounding, function_of(bounding.call.node))};
  };
  return op;
}

}  // namespace opdiff

#include "reference_ops/ops/elementwise/unary.h"

#include "reference_ops/numerics/functions.h"

namespace opdiff {
namespace {

const Tensor& unary_operand(const Invocation& call, const UnaryFunction& function) {
  const Tensor& x = call.input(0);
  function.on_integer ? require_number(x, "X") : require_float(x, "the input");
  return x;
}

elementwise::WholeWriter unary_on_integers(const Tensor& x, const UnaryFunction& function) {
  elementwise::WholeWriter y(x.type(), x.shape());
  for (int64_t i = 0; i < x.size(); ++i) y.set(i, function.on_integer(elementwise::whole_at(x, i)));
  return y;
}

// Takes each result from `quick(enclosure)`, or from the definition where that gives none.
template <class Quick>
Tensor unary_on_floats(const Tensor& input, const UnaryFunction& function, bool definition_only,
                       Quick quick) {
  if (function.on_float32 && input.type() == ElementType::kFloat32 && !definition_only) {
    Tensor y = Tensor::unwritten(input.type(), input.shape());
    function.on_float32(input.values<float>(), y.writable_values<float>());
    return y;
  }
  const elementwise::RealReader values(input);
  elementwise::RealWriter y(input.type(), input.shape());
  const ErrorModel ideal;
  // A mask repeats one hard operand, such as -inf, so the last slow result is kept.
  std::optional<uint64_t> slow_operand;
  double slow_result = 0;
  for (int64_t i = 0; i < input.size(); ++i) {
    const double x = values[i];
    const std::optional<double> result =
        definition_only ? std::nullopt : quick(function.enclose(Interval::point(x), ideal));
    if (!result && slow_operand != std::bit_cast<uint64_t>(x)) {
      slow_operand = std::bit_cast<uint64_t>(x);
      slow_result = correctly_rounded(input.type_info().format,
                                      [&](int bits) { return function.exact(Real(x, bits)); });
    }
    y.set(i, result.value_or(slow_result));
  }
  return y.take();
}

Tensor evaluate_unary(const Invocation& call, const UnaryFunction& function) {
  const Tensor& x = unary_operand(call, function);
  if (x.type_info().is_integer()) return unary_on_integers(x, function).tensor();
  return unary_on_floats(x, function, call.options.definition_only, [&](Interval enclosure) {
    return elementwise::decide_quickly(enclosure, x.type_info());
  });
}

Bound bound_unary(const BoundInvocation& bounding, const UnaryFunction& function) {
  const Tensor& x = unary_operand(bounding.call, function);
  const Bound& operand = *bounding.inputs[0];
  if (x.type_info().is_integer()) {
    elementwise::WholeWriter y = unary_on_integers(x, function);
    for (int64_t i = 0; !operand.exact() && i < x.size(); ++i) {
      const Interval range = operand.range(i);
      if (elementwise::is_point(range)) continue;
      y.allow(i, function.enclose ? function.enclose(range, {}) : Interval::unbounded());
    }
    return y.bound();
  }
  Tensor nominal = unary_on_floats(x, function, false, [](Interval enclosure) {
    return enclosure.bounded() ? std::optional(enclosure.middle()) : std::nullopt;
  });
  const ErrorModel model = bounding.model();
  const elementwise::RangeReader operands(operand, model);
  Intervals ranges;
  ranges.reserve(x.size());
  for (int64_t i = 0; i < x.size(); ++i) {
    Interval range = operands[i];
    // A function with a finite limit has reached it at the largest float.
    if (elementwise::is_infinity(range) && std::isfinite(nominal.real_at(i)))
      range = Interval::point(std::copysign(model.largest, range.low));
    const Interval result = function.enclose(range, model);
    ranges.push_back(elementwise::with_sign_of(result, elementwise::stored(result, 0, model)));
  }
  return {std::move(nominal), std::move(ranges)};
}

}  // namespace

UnaryFunction increasing_function(MpfrFunction exact, double (*in_double)(double)) {
  return {[=](const Real& x) { return increasing(x, exact); },
          [=](Interval x, const ErrorModel& model) { return increasing(x, model, in_double); }};
}

Operator unary(Operator op, const UnaryFunction& function) {
  return unary(std::move(op), [function](const Invocation&) { return function; });
}

Operator unary(Operator op, const std::function<UnaryFunction(const Invocation&)>& function_of) {
  op.kind = OperatorKind::kElementwise;
  op.inputs = {{"X", OperandRole::kData}};
  op.infer = [=](const Invocation& call) {
    const Tensor& x = unary_operand(call, function_of(call));
    return Tensors{Tensor::placeholder(x.type(), x.shape())};
  };
  op.evaluate = [=](const Invocation& call) {
    return Tensors{evaluate_unary(call, function_of(call))};
  };
  op.bound = [=](const BoundInvocation& bounding) {
    return elementwise::only(bound_unary(bounding, function_of(bounding.call)));
  };
  return op;
}

}  // namespace opdiff

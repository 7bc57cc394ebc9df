#include "reference_ops/ops/elementwise/unary.h"

// The functions of one operand whose results every type holds exactly.
namespace opdiff::elementwise {
namespace {

using OnWhole = WholeResult (*)(Whole);

// The function must be monotonic on either side of zero.
template <double (*kFunction)(double)>
Operator exact_function(std::string_view op_type, int since, OnWhole on_whole = nullptr,
                        OperandRole role = OperandRole::kTerm) {
  // This gives the checks, and all that concerns integers.
  Operator op = unary(
      {.op_type = op_type, .since = since, .family = "elementwise", .has_precision_causes = false},
      UnaryFunction{.on_integer = on_whole});
  op.inputs[0].role = role;
  op.evaluate = [infer = op.infer, on_integers = op.evaluate](const Invocation& call) {
    const Tensor form = infer(call)[0];
    if (form.type_info().is_integer()) return on_integers(call);
    const RealReader x(call.input(0));
    RealWriter y(form.type(), form.shape());
    for (int64_t i = 0; i < form.size(); ++i) y.set(i, kFunction(x[i]));
    return Tensors{y.take()};
  };
  op.bound = [evaluate = op.evaluate, on_integers = op.bound](const BoundInvocation& bounding) {
    if (bounding.call.input(0).type_info().is_integer()) return on_integers(bounding);
    Tensor nominal = evaluate(bounding.call)[0];
    const RangeReader x(*bounding.inputs[0], bounding.model());
    Intervals ranges(nominal.size(), Interval::unbounded());
    for (int64_t i = 0; i < nominal.size(); ++i) {
      const Interval range = x[i];
      if (!is_ordered(range)) continue;
      const auto [low, high] = std::minmax({kFunction(range.low), kFunction(range.high),
                                            kFunction(std::clamp(0.0, range.low, range.high))});
      ranges[i] = {low, high};
    }
    return only({std::move(nominal), std::move(ranges)});
  };
  return op;
}

double floor_of_real(double x) { return std::floor(x); }
double ceil_of_real(double x) { return std::ceil(x); }
double nearest_whole(double x) { return std::nearbyint(x); }
double negated(double x) { return -x; }
double magnitude_of(double x) { return std::abs(x); }
double sign_of(double x) { return x > 0 ? 1 : x < 0 ? -1 : x + 0.0; }

}  // namespace

Operators exact_operators() {
  return {
      exact_function<floor_of_real>("Floor", 1),
      exact_function<ceil_of_real>("Ceil", 1),
      exact_function<nearest_whole>("Round", 11),
      exact_function<negated>("Neg", 1, [](Whole x) { return WholeResult::of(-x); }),
      exact_function<magnitude_of>("Abs", 1,
                                   [](Whole x) { return WholeResult::of(x < 0 ? -x : x); }),
      exact_function<sign_of>(
          "Sign", 9, [](Whole x) { return WholeResult::of(std::clamp<Whole>(x, -1, 1)); },
          OperandRole::kCompared),
  };
}

}  // namespace opdiff::elementwise

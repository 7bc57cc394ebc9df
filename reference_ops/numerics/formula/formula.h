#pragma once

#include "reference_ops/numerics/formula/arithmetic.h"

// An operator that is written once, as a template over the arithmetic.
namespace opdiff::formula {

// The base of a formula. Its constructor takes the Invocation, checks the node and fills these in,
// and reads the elements of settings only. It also has
//   template <class A> void compute(A& a, int64_t group) const;
// which gives `a` the results of one group. A group is what shares work, as a row of a softmax
// does.
struct Formula {
  Tensors forms;  // of the results, as placeholders
  int64_t groups = 0;
  std::optional<ElementType> working_type;  // if an attribute names one
  bool joins_earlier_sum = false;  // it may be folded into the sum that gave its first input

  [[nodiscard]] bool has_results() const {
    return std::ranges::any_of(forms, [](const Tensor& form) { return form.size() > 0; });
  }
};

// Runs each group on the fast path, and then in ever more bits while an element is undecided.
Tensors evaluate_groups(const Invocation& call, const Formula& formula,
                        const std::function<void(FastPath&, int64_t)>& enclose,
                        const std::function<void(Definition&, int64_t)>& define);
Bounds bound_groups(const BoundInvocation& bounding, const Formula& formula,
                    const std::function<void(Allowance&, int64_t)>& enclose);

template <class F>
Tensors evaluate_formula(const Invocation& call) {
  const F formula(call);
  return evaluate_groups(
      call, formula, [&](FastPath& a, int64_t group) { formula.compute(a, group); },
      [&](Definition& a, int64_t group) { formula.compute(a, group); });
}

template <class F>
Bounds bound_formula(const BoundInvocation& bounding) {
  const F formula(bounding.call);
  return bound_groups(bounding, formula,
                      [&](Allowance& a, int64_t group) { formula.compute(a, group); });
}

template <class F>
Tensors infer_formula(const Invocation& call) {
  return F(call).forms;
}

// Gives the operator its `infer`, `evaluate` and `bound`.
template <class F>
Operator computed_by(Operator op) {
  op.infer = infer_formula<F>;
  op.evaluate = evaluate_formula<F>;
  op.bound = bound_formula<F>;
  return op;
}

// The input, which must be a float. ONNX allows bfloat16 there from the given opset.
const Tensor& float_input(const Invocation& call, size_t slot, int bfloat16_since = 1);
// The one element of an int32 or int64 input.
int64_t scalar_setting(const Invocation& call, size_t slot);
// The float type that an attribute names by its number.
ElementType float_type_numbered(int64_t number, std::string_view attribute);

// x^exponent, with the error of a backend that computes it as exp(exponent · log x).
template <class A>
typename A::Number power(const A& a, const typename A::Number& x,
                         const typename A::Number& exponent) {
  auto logarithm = exponent * a.log(x);
  if constexpr (A::kBounds) {
    logarithm.radius += a.model.activation * (exponent.magnitude() + logarithm.magnitude());
    // A base that may be 0 has no logarithm, but its power still lies between 0 and this.
    if (x.range().bounded() && x.range().low <= 0 && exponent.middle > 0) {
      const Ball highest = x.is_zero() ? x : power(a, Ball{x.magnitude()}, exponent);
      return {std::pow(x.middle, exponent.middle), highest.magnitude()};
    }
  }
  return a.approximated(a.exp(logarithm));
}

}  // namespace opdiff::formula

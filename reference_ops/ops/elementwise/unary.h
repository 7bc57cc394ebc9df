#pragma once

#include "reference_ops/numerics/real.h"
#include "reference_ops/ops/elementwise/elements.h"
#include "reference_ops/schema/operator.h"

namespace opdiff {

// A real function of one real number.
struct UnaryFunction {
  // The definition, whose value the reference rounds once.
  std::function<Real(const Real&)> exact{};
  // What an implementation under the error model may give for any operand in the interval. Under
  // the default model it must enclose the exact value, since that is the reference's fast path.
  std::function<Interval(Interval, const ErrorModel&)> enclose{};
  // Its value for an integer. Without this, the operator takes floats only.
  std::function<elementwise::WholeResult(elementwise::Whole)> on_integer{};
  // A quicker way to the correctly rounded results in float32, if there is one.
  void (*on_float32)(std::span<const float> x, std::span<float> y) = nullptr;
};

// A non-decreasing function that both MPFR and libm have, such as mpfr_atan and std::atan.
UnaryFunction increasing_function(MpfrFunction exact, double (*in_double)(double));

// Completes the definition of an operator that applies a function to each element of a tensor. It
// needs only the name, the first opset and the family:
//   unary({.op_type = "Atan", .since = 7, .family = "elementwise"},
//         increasing_function(mpfr_atan, std::atan))
Operator unary(Operator op, const UnaryFunction& function);
// The same for a function that depends on the node's attributes.
Operator unary(Operator op, const std::function<UnaryFunction(const Invocation&)>& function_of);

}  // namespace opdiff

#include "reference_ops/numerics/functions.h"

#include "reference_ops/ops/elementwise/unary.h"

// The mathematical functions. docs/numerics.md gives the reason for each allowance.
namespace opdiff::elementwise {
namespace {

// A function that MPFR has. The operand is one number, so the function need not be monotonic.
Operator mpfr_function(std::string_view op_type, int since, MpfrFunction exact,
                       Interval (*enclose)(Interval, const ErrorModel&)) {
  return unary({.op_type = op_type, .since = since, .family = "elementwise"},
               UnaryFunction{[=](const Real& x) { return increasing(x, exact); }, enclose});
}

// The error that scaling an argument by log2(e) or 1/π leaves in it.
double reduction_error(Interval x, const ErrorModel& model) {
  return 2 * model.accumulator * x.magnitude();
}

// Kernels clamp the argument of exp a little inside the range of the type.
Interval unless_near_overflow(Interval y, const ErrorModel& model) {
  return y.magnitude() > model.largest / 4 ? Interval::unbounded() : y;
}

Interval enclose_exp(Interval x, const ErrorModel& model) {
  // Below this the result is 0 in every type, and widening the lowest double would overflow.
  const Interval exponent = clamp(x, -1000, kInfinity);
  const Interval y = increasing(widen(exponent, reduction_error(exponent, model)), {}, std::exp);
  const Interval computed = widen(y, model.activation * y.high + 2 * model.flushed);
  return unless_near_overflow(clamp(computed, 0, kInfinity), model);
}

Interval enclose_log(Interval x, const ErrorModel& model) {
  return x.low == 1 && x.high == 1 ? widen({}, model.activation) : increasing(x, model, std::log);
}

// An estimate that one step of Newton's method has refined is good to half an activation's error.
Interval refined(Interval y, const ErrorModel& model) {
  return with_sign_of(y, widen(y, model.activation / 2 * y.magnitude()));
}

Interval enclose_sqrt(Interval x, const ErrorModel& model) {
  return refined(outward(std::sqrt(x.low), std::sqrt(x.high)), model);
}

Interval enclose_reciprocal(Interval x, const ErrorModel& model) {
  return refined(Interval::point(1) / x, model);
}

template <bool kSine>
Interval enclose_wave(Interval x, const ErrorModel& model) {
  if (!x.bounded()) return Interval::unbounded();
  if (kSine && x.is_zero()) return widen({}, model.activation);
  // The slope is at most 1.
  const Interval middle = around_libm(kSine ? std::sin(x.middle()) : std::cos(x.middle()));
  const double moved = std::min(2.0, x.radius() + reduction_error(x, model));
  return widen(clamp(widen(middle, moved), -1, 1), model.activation);
}

// The errors of a sine and a cosine move their quotient as an error of the argument does.
Interval enclose_tan(Interval x, const ErrorModel& model) {
  const Interval angle = widen(x, model.activation + reduction_error(x, model));
  // Poles lie π apart, and the cosine changes its sign at each.
  const bool has_pole = !(angle.high - angle.low < 3) ||
                        (!is_point(angle) && std::cos(angle.low) * std::cos(angle.high) <= 0);
  return has_pole ? Interval::unbounded() : increasing(angle, model, std::tan);
}

// Formulas with 1 − x² or x² − 1 round the square, which matters where the function is steep.
Interval squared_inexactly(Interval x, const ErrorModel& model, double lowest, double highest) {
  if (x.low < lowest || x.high > highest) return Interval::unbounded();
  return clamp(widen(x, model.accumulator * x.magnitude()), lowest, highest);
}

Interval enclose_asin(Interval x, const ErrorModel& model) {
  return increasing(squared_inexactly(x, model, -1, 1), model, std::asin);
}

Interval enclose_acos(Interval x, const ErrorModel& model) {
  return increasing(squared_inexactly({-x.high, -x.low}, model, -1, 1), model,
                    [](double v) { return std::acos(-v); });
}

Interval enclose_atan(Interval x, const ErrorModel& model) {
  return increasing(x, model, std::atan);
}

Interval enclose_asinh(Interval x, const ErrorModel& model) {
  return increasing(x, model, std::asinh);
}

Interval enclose_acosh(Interval x, const ErrorModel& model) {
  return increasing(squared_inexactly(x, model, 1, kInfinity), model, std::acosh);
}

Interval enclose_atanh(Interval x, const ErrorModel& model) {
  return increasing(squared_inexactly(x, model, -1, 1), model, std::atanh);
}

Interval enclose_sinh(Interval x, const ErrorModel& model) {
  return unless_near_overflow(increasing(widen(x, reduction_error(x, model)), model, std::sinh),
                              model);
}

Interval enclose_cosh(Interval x, const ErrorModel& model) {
  const Interval size = absolute(widen(x, reduction_error(x, model)));
  return unless_near_overflow(increasing(size, model, std::cosh), model);
}

int mpfr_reciprocal(mpfr_ptr y, mpfr_srcptr x, mpfr_rnd_t direction) {
  return mpfr_ui_div(y, 1, x, direction);
}

}  // namespace

Operators function_operators() {
  return {
      mpfr_function("Exp", 1, mpfr_exp, enclose_exp),
      mpfr_function("Log", 1, mpfr_log, enclose_log),
      mpfr_function("Sqrt", 1, mpfr_sqrt, enclose_sqrt),
      mpfr_function("Reciprocal", 1, mpfr_reciprocal, enclose_reciprocal),
      mpfr_function("Sin", 7, mpfr_sin, enclose_wave<true>),
      mpfr_function("Cos", 7, mpfr_cos, enclose_wave<false>),
      mpfr_function("Tan", 7, mpfr_tan, enclose_tan),
      mpfr_function("Asin", 7, mpfr_asin, enclose_asin),
      mpfr_function("Acos", 7, mpfr_acos, enclose_acos),
      mpfr_function("Atan", 7, mpfr_atan, enclose_atan),
      mpfr_function("Sinh", 9, mpfr_sinh, enclose_sinh),
      mpfr_function("Cosh", 9, mpfr_cosh, enclose_cosh),
      mpfr_function("Asinh", 9, mpfr_asinh, enclose_asinh),
      mpfr_function("Acosh", 9, mpfr_acosh, enclose_acosh),
      mpfr_function("Atanh", 9, mpfr_atanh, enclose_atanh),
  };
}

}  // namespace opdiff::elementwise

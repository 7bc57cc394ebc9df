#include "reference_ops/numerics/formula/real_functions.h"

#include "reference_ops/core/element_type.h"

namespace opdiff::formula {
namespace {

// A member named clamp hides the function that this calls.
Real clamped_real(const Real& x, double lowest, double highest) {
  return clamp(x, lowest, highest);
}

// −1/x, which rises for x ≥ 0. Rounding down can turn a zero into −0, which counts as +0.
int negative_reciprocal(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t direction) {
  if (!mpfr_zero_p(x)) return mpfr_si_div(result, -1, x, direction);
  mpfr_set_inf(result, -1);
  return 0;
}

}  // namespace

Real RealFunctions::pi() const { return 4 * increasing(number(1), mpfr_atan); }

double RealFunctions::nominal(const Real& x) {
  const std::optional<double> value = x.round(info(ElementType::kFloat64).format);
  if (!value) throw Real::Undecided{};
  return *value;
}

bool RealFunctions::is_zero(const Real& x) {
  return !x.exceeds(0) && !(-x).exceeds(0) && x.exceeds(-1);
}

bool RealFunctions::is_minus_infinity(const Real& x) {
  return !x.exceeds(-kInfinity) && (-x).exceeds(0);
}

Interval RealFunctions::range(const Real& x) {
  const double value = nominal(x);
  return outward(value - DBL_MIN, value + DBL_MIN);
}

Real RealFunctions::abs(const Real& x) { return clamp(x, 0, kInfinity) + clamp(-x, 0, kInfinity); }

Real RealFunctions::max(const Real& a, const Real& b) {
  const double first = nominal(a);
  const double second = nominal(b);
  if (std::isfinite(first) && first == second) return a + clamp(b - a, 0, kInfinity);
  return second > first || std::isnan(second) ? b : a;
}

Real RealFunctions::clamp(const Real& x, double lowest, double highest) {
  return clamped_real(x, lowest, highest);
}

Real RealFunctions::reciprocal(const Real& x) { return -increasing(x, negative_reciprocal); }

}  // namespace opdiff::formula

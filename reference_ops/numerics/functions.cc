#include "reference_ops/numerics/functions.h"

namespace opdiff {
namespace {

// The one assumption about libm: each formula below is within 32 units in the last place.
// Real libraries are within 4.
constexpr double kLibmError = 32 * DBL_EPSILON;

}  // namespace

Interval increasing(Interval x, const ErrorModel& model, double (*function)(double)) {
  if (!x.bounded()) return Interval::unbounded();
  const double low = function(x.low);
  const double high = x.low == x.high ? low : function(x.high);
  const double underflow = x.is_zero() ? 0 : DBL_MIN;
  const Interval y = outward(low - std::abs(low) * kLibmError - underflow,
                             high + std::abs(high) * kLibmError + underflow);
  return widen(y, model.activation * std::max(1.0, y.magnitude()));
}

Interval sigmoid(Interval x, const ErrorModel& model) {
  return increasing(x, model, [](double v) { return 1 / (1 + std::exp(-v)); });
}

Interval tanh(Interval x, const ErrorModel& model) {
  return increasing(x, model, [](double v) { return std::tanh(v); });
}

Interval expm1(Interval x, const ErrorModel& model) {
  return increasing(x, model, [](double v) { return std::expm1(v); });
}

Interval softplus(Interval x, const ErrorModel& model) {
  return increasing(x, model,
                    [](double v) { return std::max(v, 0.0) + std::log1p(std::exp(-std::abs(v))); });
}

Interval softsign(Interval x, const ErrorModel& model) {
  return increasing(x, model, [](double v) { return v / (1 + std::abs(v)); });
}

}  // namespace opdiff

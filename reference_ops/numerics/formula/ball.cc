#include "reference_ops/numerics/formula/ball.h"

#include <numbers>

namespace opdiff::formula {
namespace {

// The most that a function moves over x, if its slope is at most 1 / `lowest`.
double spread_over(Ball x, double lowest) { return lowest > 0 ? x.reach() / lowest : kInfinity; }

}  // namespace

Ball BallFunctions::pi() { return {std::numbers::pi, DBL_EPSILON}; }

std::optional<bool> BallFunctions::exceeds(Ball x, double threshold) {
  const Interval ends = x.range();
  if (!ends.bounded() || (ends.low <= threshold && threshold < ends.high)) return std::nullopt;
  return ends.low > threshold;
}

Ball BallFunctions::max(Ball a, Ball b) {
  if (b.middle > a.middle || std::isnan(b.middle)) std::swap(a, b);
  if (!b.range().bounded()) return {a.middle, kInfinity};
  return b.range().high < a.range().low ? a : Ball{a.middle, std::max(a.radius, b.radius)};
}

Ball BallFunctions::clamp(Ball x, double lowest, double highest) {
  const Interval ends = x.range();
  const bool is_outside = ends.bounded() && (ends.high <= lowest || ends.low >= highest);
  return {std::clamp(x.middle, lowest, highest), is_outside       ? 0
                                                 : ends.bounded() ? x.radius
                                                                  : kInfinity};
}

Ball BallFunctions::log1p(Ball x) {
  if (x.is_zero()) return {};
  return from_libm(std::log1p(x.middle), spread_over(x, 1 + x.range().low));
}

Ball BallFunctions::tanh(Ball x) {
  return x.is_zero() ? x : from_libm(std::tanh(x.middle), x.radius);
}

Ball BallFunctions::sin(Ball x) { return from_libm(std::sin(x.middle), x.radius); }

Ball BallFunctions::log(Ball x) {
  return from_libm(std::log(x.middle), spread_over(x, x.range().low));
}

Ball BallFunctions::sqrt(Ball x) {
  const double root = std::sqrt(x.middle);
  if (x.radius == 0) return {root, root * DBL_EPSILON};
  const double lowest = std::sqrt(std::max(x.range().low, 0.0));
  const double spread = std::min(spread_over(x, root + lowest), std::sqrt(x.reach()));
  return {root, (x.range().bounded() ? spread : kInfinity) + root * DBL_EPSILON};
}

Ball BallFunctions::reciprocal(Ball x) {
  const double inverse = 1 / x.middle;
  const double relative = spread_over(x, x.range().low) + DBL_EPSILON;
  return {inverse, std::abs(inverse) * relative + Ball::kUnderflow};
}

}  // namespace opdiff::formula

#pragma once

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <limits>
#include <vector>

namespace opdiff {

// A range of reals. Every operation rounds outwards, and an exact zero stays exact.
// One with a non-finite end is unbounded: it may be any value, NaN included.
struct Interval {
  double low = 0;
  double high = 0;

  static Interval point(double value) { return {value, value}; }
  static Interval unbounded() {
    return {-std::numeric_limits<double>::infinity(), std::numeric_limits<double>::infinity()};
  }

  [[nodiscard]] bool bounded() const { return std::isfinite(low) && std::isfinite(high); }
  [[nodiscard]] bool is_zero() const { return low == 0 && high == 0; }
  [[nodiscard]] bool contains(double x) const { return !bounded() || (low <= x && x <= high); }
  [[nodiscard]] double magnitude() const { return std::max(std::abs(low), std::abs(high)); }
  [[nodiscard]] double middle() const { return low == high ? low : low / 2 + high / 2; }
  // Rounded up: the interval lies within middle() ± radius().
  [[nodiscard]] double radius() const {
    return std::max(high - middle(), middle() - low) * (1 + 2 * DBL_EPSILON);
  }
};

using Intervals = std::vector<Interval>;

// Widens an interval to cover the rounding of the one operation that computed each end.
inline Interval outward(double low, double high) {
  const Interval result{low - std::abs(low) * DBL_EPSILON, high + std::abs(high) * DBL_EPSILON};
  return result.bounded() ? result : Interval::unbounded();
}

inline Interval widen(Interval x, double by) {
  return by == 0 ? x : outward(x.low - by, x.high + by);
}

inline Interval hull(Interval a, Interval b) {
  if (!a.bounded() || !b.bounded()) return Interval::unbounded();
  return {std::min(a.low, b.low), std::max(a.high, b.high)};
}

inline Interval clamp(Interval x, double lowest, double highest) {
  if (!x.bounded()) return Interval::unbounded();
  return {std::clamp(x.low, lowest, highest), std::clamp(x.high, lowest, highest)};
}

inline Interval operator+(Interval a, Interval b) {
  return outward(a.low + b.low, a.high + b.high);
}
inline Interval operator-(Interval a, Interval b) {
  return outward(a.low - b.high, a.high - b.low);
}

inline Interval operator*(Interval a, Interval b) {
  if (!a.bounded() || !b.bounded()) return Interval::unbounded();
  if (a.is_zero() || b.is_zero()) return {};
  const auto [low, high] =
      std::minmax({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
  return outward(low - DBL_MIN, high + DBL_MIN);  // DBL_MIN covers underflow
}

inline Interval operator/(Interval a, Interval b) {
  if (b.contains(0)) return Interval::unbounded();
  return a * outward(1 / b.high - DBL_MIN, 1 / b.low + DBL_MIN);
}

// Applies a function to both ends. It must be non-decreasing and exact, as floor is.
template <class Function>
Interval map_ends(Interval x, Function function) {
  return x.bounded() ? Interval{function(x.low), function(x.high)} : Interval::unbounded();
}

}  // namespace opdiff

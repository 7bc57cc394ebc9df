#pragma once

#include "reference_ops/numerics/interval.h"

namespace opdiff {

// The real values that a quantised tensor can hold. The default stands for a float: any value.
struct Grid {
  // The steps that one rounding may move a result. Being below 1, it allows either neighbour on the
  // grid, but keeps a value that is on the grid where it is.
  static constexpr double kRounding = 0.99;

  double step = 0;
  double lowest = -DBL_MAX;
  double highest = DBL_MAX;

  // A result after `roundings` roundings, and saturation.
  [[nodiscard]] Interval store(Interval x, double roundings = 1) const {
    if (step == 0) return x;
    if (!x.bounded()) return {lowest, highest};
    return clamp(widen(x, roundings * kRounding * step), lowest, highest);
  }

  // The same for a value inside a kernel, which need not saturate.
  [[nodiscard]] Interval hold(Interval x, double roundings = 1) const {
    return step == 0 ? x : hull(store(x, roundings), widen(x, roundings * step));
  }
};

}  // namespace opdiff

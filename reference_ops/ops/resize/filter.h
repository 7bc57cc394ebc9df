#pragma once

#include "reference_ops/ops/resize/parameters.h"

namespace opdiff {

// The filter is zero from this distance on.
inline int filter_support(const ResizeParameters& resize) {
  return resize.mode == ResizeMode::kCubic ? 2 : 1;
}

// The weight of a tap at distance t >= 0, before normalising.
template <class Number>
Number filter_weight(const ResizeParameters& resize, const Number& t) {
  if (t >= filter_support(resize)) return 0;
  if (resize.mode == ResizeMode::kLinear) return 1 - t;
  const Number a = resize.cubic_a;
  if (t <= 1) return ((a + 2) * t - (a + 3)) * t * t + 1;
  return a * (((t - 5) * t + 8) * t - 4);
}

}  // namespace opdiff

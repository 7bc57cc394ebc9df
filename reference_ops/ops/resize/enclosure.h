#pragma once

#include "reference_ops/ops/resize/geometry.h"

namespace opdiff {

struct InterpolationErrors {
  ErrorModel model{};
  const TypeInfo* fixed_point = nullptr;  // set where integers are rounded after each axis
  Readings readings{};
};

// Linear or cubic Resize of `values` in interval arithmetic, before the final rounding. With no
// errors allowed it encloses the real result, which is the fast path.
// Extrapolated elements get meaningless ranges.
Intervals enclose_interpolation(const ResizeGeometry& geometry, Intervals values,
                                const InterpolationErrors& errors);

// The order in which to resample the axes. Shrinking ones go first, so that no intermediate result
// is larger than both X and Y.
Ints resampling_order(const ResizeGeometry& geometry);

}  // namespace opdiff

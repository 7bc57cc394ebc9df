#pragma once

#include "reference_ops/schema/operator.h"

namespace opdiff {

// The range of one axis, as a model writes it.
struct SliceRange {
  int64_t start;
  int64_t end;
  int64_t step;
};

// Output element j is input element start + j · step.
struct AxisSelection {
  int64_t start;
  int64_t count;
};

// The step must not be 0.
AxisSelection select_on_axis(int64_t length, int64_t start, int64_t end, int64_t step);

inline constexpr Reading kSliceStartBeforeFirst{
    "slice_start_before_first", true,
    "with a negative step, a start before the first element selects nothing"};

}  // namespace opdiff

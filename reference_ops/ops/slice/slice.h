#pragma once

#include "reference_ops/schema/operator.h"

namespace opdiff {

// Of one axis, as a model writes it.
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

Operators slice_operators();

}  // namespace opdiff

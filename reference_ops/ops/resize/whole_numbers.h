#pragma once

#include "reference_ops/ops/resize/geometry.h"

namespace opdiff {

// An axis in machine integers, which are a hundred times faster than rationals. Each function gives
// nothing where the numbers would not fit.

// The input index of each output.
std::optional<Ints> whole_nearest_picks(const ResizeAxis& axis);

// Output j is Σ weights[j, tap] · input[indices[j, tap]] / divisors[j]. The weights and divisors
// are whole numbers, each rounded once. Spare taps have the weight 0.
struct WholeFilters {
  int64_t taps = 0;
  Ints indices{};
  std::vector<double> weights{};
  std::vector<double> divisors{};
  double largest_sum = 0;  // of one output's weights' magnitudes
};
std::optional<WholeFilters> whole_filters(const ResizeParameters& resize, const ResizeAxis& axis);

}  // namespace opdiff

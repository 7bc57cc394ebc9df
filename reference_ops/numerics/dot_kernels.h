#pragma once

#include <cstdint>

namespace opdiff::tfl {

struct DotKernels {
  // sums[row] += Σ weights[row, :] · values. `depth` is a multiple of kDepthStep, and `rows` of
  // kRowStep.
  static constexpr int64_t kDepthStep = 32;
  static constexpr int64_t kRowStep = 4;
  void (*add_products)(const int8_t* weights, int64_t rows, int64_t depth, const int16_t* values,
                       int64_t* sums);

  template <int>
  static DotKernels with_lanes();
};

}  // namespace opdiff::tfl

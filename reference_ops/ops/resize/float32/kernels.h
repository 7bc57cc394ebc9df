#pragma once

#include <cstdint>

namespace opdiff {

// Separable resampling in double, with whole numbers for weights. Beside each sum goes the sum of
// its terms' magnitudes, which bounds its error. Rows are padded to a whole number of vectors.
struct ResizeKernels {
  struct Across {
    const float* row;
    const int32_t* indices;  // [vectors, taps, lanes]
    const double* weights;   // the same
    int64_t taps;
    int64_t width;
    double* sums;  // [vectors, 2, lanes]: the sums, then the magnitudes
  };
  struct Down {
    const double* const* rows;  // as `Across` leaves them
    const double* weights;
    int64_t taps;
    int64_t width;
    const double* divisors;  // of each column; then their reciprocals
    double divisor;
    double exact_below;  // a sum of smaller magnitudes was not rounded
    double relative_error;
    float* results;
  };

  void (*across)(const Across& pass);
  // Writes NaN where double precision cannot tell the rounding, and says whether it did.
  bool (*down)(const Down& pass);
  // The least magnitude that is not zero, or infinity.
  float (*least_magnitude)(const float* values, int64_t count);

  template <int>
  static ResizeKernels with_lanes();
};

}  // namespace opdiff

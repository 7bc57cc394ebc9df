#pragma once

#include "reference_ops/core/tensor.h"
#include "reference_ops/numerics/dot_kernels.h"

namespace opdiff::tfl {

// int8 weights, for exact products with many rows of 16-bit values that share a zero point.
class IntegerMatrix {
 public:
  IntegerMatrix() = default;
  // `bias` may be empty.
  IntegerMatrix(const Tensor& weights, int64_t zero_point, const Ints& bias);

  // Each row's bias + Σ weights[row, :] · (values − zero_point). It holds until the next call.
  std::span<const int64_t> times(std::span<const int64_t> values);

 private:
  DotKernels kernels_{};
  int64_t rows_ = 0;
  std::vector<int8_t> weights_;
  Ints offsets_;
  std::vector<int16_t> values_;
  Ints sums_;
};

}  // namespace opdiff::tfl

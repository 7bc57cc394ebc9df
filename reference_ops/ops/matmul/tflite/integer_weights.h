#pragma once

#include <optional>

#include "reference_ops/numerics/integer_matrix.h"

namespace opdiff::tfl {

// Quantised values less their zero point.
using Steps = std::vector<int16_t>;

// The tensor has at most 16 bits, and a zero point of 0 if it has 16.
Steps steps_of(const Tensor& quantized, int64_t zero_point);

// A matrix of quantised weights, for exact products with many vectors.
class IntegerWeights {
 public:
  // `weights` holds the rows one after another, and must outlive this. Unless `is_plain`, vector
  // kernels multiply those of 8 bits.
  IntegerWeights(std::span<const int16_t> weights, int64_t rows, bool is_plain);

  // sums[row] += Σ weights[row, :] · values
  void add_products(std::span<const int16_t> values, std::span<int64_t> sums);

 private:
  std::span<const int16_t> weights_;
  std::optional<IntegerMatrix> narrow_;  // the weights less `offset_`, which fit int8
  int64_t offset_ = 0;
  Ints values_;
};

}  // namespace opdiff::tfl

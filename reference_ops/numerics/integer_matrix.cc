#include "reference_ops/numerics/integer_matrix.h"

#include <algorithm>

#include "reference_ops/numerics/simd/dispatch.h"

namespace opdiff::tfl {

IntegerMatrix::IntegerMatrix(const Tensor& weights, int64_t zero_point, const Ints& bias)
    : kernels_(chosen_kernels<DotKernels>()),
      rows_(weights.shape()[0]),
      offsets_(round_up(rows_, DotKernels::kRowStep)),
      values_(round_up(weights.shape()[1], DotKernels::kDepthStep)) {
  const int64_t depth = weights.shape()[1];
  weights_.resize(offsets_.size() * values_.size());
  for (int64_t row = 0; row < rows_; ++row)
    std::copy_n(weights.values<int8_t>().begin() + row * depth, depth,
                weights_.begin() + row * std::ssize(values_));
  const std::span<const int64_t> row_sums = times(Ints(depth, 1));
  for (int64_t row = 0; row < rows_; ++row)
    offsets_[row] = (bias.empty() ? 0 : bias[row]) - zero_point * row_sums[row];
}

std::span<const int64_t> IntegerMatrix::times(std::span<const int64_t> values) {
  std::ranges::copy(values, values_.begin());
  sums_ = offsets_;
  kernels_.add_products(weights_.data(), std::ssize(sums_), std::ssize(values_), values_.data(),
                        sums_.data());
  return std::span(sums_).first(rows_);
}

}  // namespace opdiff::tfl

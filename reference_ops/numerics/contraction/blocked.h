#pragma once

#include "reference_ops/core/tensor.h"
#include "reference_ops/numerics/contraction/contraction.h"
#include "reference_ops/numerics/contraction/kernels.h"

// Computes sums of products in double, block by block, with vector kernels and threads. Only one
// block of b's windows is ever laid out in memory.
namespace opdiff {

// Neighbouring columns of a contraction.
struct ColumnBlock {
  int64_t count = 0;
  int64_t width = 0;                     // the count, rounded up to whole vectors
  std::vector<Offsets> offsets{};        // of each column
  std::vector<int32_t> tap_positions{};  // [taps, width]
  std::vector<ContractionKernels::Run> runs{};
  bool is_consecutive_in_y = true;
  bool shares_c = true;
};

// The sums of one row in a block of columns, without alpha and c.
struct SumRow {
  const ContractionIndex& index;
  const ColumnBlock& columns;
  Offsets start;
  const double* sums;
  // For float32 factors, column j's sum is off by at most error_scale · column_norms[j]. That also
  // covers three more roundings of it.
  double error_scale;
  const double* column_norms;

  [[nodiscard]] Offsets at(int64_t column) const {
    Offsets sum = start;
    sum.add(columns.offsets[column]);
    return sum;
  }
  template <class Add>
  void for_each_term(int64_t column, Add add) const {
    index.for_each_term(start, columns.tap_positions.data() + column, columns.width, add);
  }
};

// The tensor, if it is float32 or float64. Otherwise its values, in the first of these that holds
// all of its type. The largest integers of 64 bits are rounded.
Tensor as_factor(const Tensor& tensor);

enum class TermSigns { kKept, kDropped };

// Hands every sum to `take` once, from several threads at a time. Padding counts as zeros here.
// `a` and `b` must be float32 or float64.
void multiply_in_blocks(const ProductSums& sums, const Tensor& a, const Tensor& b, TermSigns signs,
                        const std::function<void(const SumRow&)>& take);

// The same sums as a float64 tensor. Those of integers are exact while they stay below 2^53.
Tensor sums_in_double(const ProductSums& sums, const Tensor& a, const Tensor& b);

}  // namespace opdiff

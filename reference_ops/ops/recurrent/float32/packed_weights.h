#pragma once

#include <vector>

#include "reference_ops/core/tensor.h"
#include "reference_ops/ops/recurrent/float32/cell_kernels.h"
#include "reference_ops/ops/recurrent/float32/product_kernels.h"

namespace opdiff {

// Some gates' rows of W or R, and their products with a batch of rows.
//
// By Cauchy and Schwarz, a sum's error is at most the norm of its weights times the norm of the
// errors that the row's elements can bring. So one product serves, where intervals need two.
class PackedWeights {
 public:
  // `weights` is [gates, hidden, depth]. Each gate is padded to `units` columns.
  PackedWeights(const float* weights, int64_t gates, int64_t hidden, int64_t units, int64_t depth,
                int64_t most_rows);

  void set_row(int64_t row, const float* values);
  // For a row that is itself inexact: fill this, and then give its radii.
  double* row_values(int64_t row) { return x_.data() + row * stride_; }
  void finish_row(int64_t row, const double* radii);

  void multiply(int64_t rows);
  [[nodiscard]] RowSums sums(int64_t row) const {
    return {sums_.values<double>().data() + row * columns_, norms_.data(), errors_[row]};
  }

 private:
  ProductKernels kernels_;
  int64_t depth_;
  int64_t columns_;
  int64_t stride_;
  Tensor packed_;
  Tensor sums_;
  std::vector<double> norms_;
  std::vector<double> shares_;  // the relative error that each term of a sum can meet
  std::vector<double> x_;
  std::vector<double> errors_;
};

}  // namespace opdiff

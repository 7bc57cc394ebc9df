#include "reference_ops/ops/recurrent/float32/packed_weights.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "reference_ops/core/tiles.h"
#include "reference_ops/numerics/simd/dispatch.h"

namespace opdiff {

PackedWeights::PackedWeights(const float* weights, int64_t gates, int64_t hidden, int64_t units,
                             int64_t depth, int64_t most_rows)
    : kernels_(chosen_kernels<ProductKernels>()),
      depth_(depth),
      columns_(round_up(gates * units, kernels_.panel)),
      // Rows a power of two apart would share a few lines of the cache.
      stride_(round_up(depth, kernels_.lanes) + kernels_.lanes),
      packed_(Tensor::scratch(ElementType::kFloat32, columns_ * depth)),
      sums_(Tensor::scratch(ElementType::kFloat64, columns_ * most_rows)),
      norms_(columns_),
      shares_(stride_),
      x_(most_rows * stride_),
      errors_(most_rows) {
  const int64_t panel = kernels_.panel;
  float* packed = packed_.writable_values<float>().data();
  for (int64_t column = 0; column < columns_;) {
    const int64_t gate = column / units;
    const int64_t unit = column % units;
    const int64_t in_panel = column % panel;
    const bool is_padding = gate >= gates || unit >= hidden;
    const int64_t count = std::min(panel - in_panel, (is_padding ? units : hidden) - unit);
    float* to = packed + (column - in_panel) * depth + in_panel;
    if (is_padding) {
      for (int64_t k = 0; k < depth; ++k) std::fill_n(to + k * panel, count, 0.0F);
    } else {
      transpose_words(weights + (gate * hidden + unit) * depth, depth, to, panel, count, depth);
    }
    column += count;
  }
  kernels_.square_columns(packed, columns_, depth, norms_.data());
  for (double& norm : norms_) norm = std::sqrt(norm);

  constexpr int64_t kRun = ProductKernels::kRun;
  for (int64_t k = 0; k < depth; ++k) {
    // Its product, the rest of its run, and the runs from its own on.
    const int64_t roundings = 1 + (kRun - k % kRun) + (round_up(depth, kRun) / kRun - k / kRun);
    shares_[k] = static_cast<double>(roundings) * (DBL_EPSILON / 2);
  }
}

void PackedWeights::set_row(int64_t row, const float* values) {
  kernels_.widen(values, depth_, row_values(row));
  finish_row(row, nullptr);
}

void PackedWeights::finish_row(int64_t row, const double* radii) {
  errors_[row] = std::sqrt(kernels_.square_errors(row_values(row), shares_.data(), radii,
                                                  round_up(depth_, kernels_.lanes)));
}

void PackedWeights::multiply(int64_t rows) {
  kernels_.multiply({packed_.values<float>().data(), columns_, depth_, x_.data(), stride_, rows,
                     sums_.writable_values<double>().data()});
}

}  // namespace opdiff

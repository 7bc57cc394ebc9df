#pragma once

#include <cstdint>

namespace opdiff {

// Sums of products of float32 weights, in double.
struct ProductKernels {
  // Terms are summed in runs of this many, and then the runs, so that each meets few roundings.
  static constexpr int64_t kRun = 32;

  struct Product {
    const float* weights;  // [columns / panel, depth, panel]
    int64_t columns;
    int64_t depth;
    const double* x;  // [rows, x_stride]
    int64_t x_stride;
    int64_t rows;
    double* sums;  // [rows, columns]
  };
  // The exact sum is within `error` of high + low.
  struct Dot {
    double high;
    double low;
    double error;
  };

  int64_t lanes;
  int64_t panel;  // of columns that are stored together
  void (*multiply)(const Product& product);
  // The squared norm of each column of packed weights.
  void (*square_columns)(const float* weights, int64_t columns, int64_t depth, double* squares);
  // Σ (shares · |x| + radii)². The count is a multiple of `lanes`, and `radii` may be null.
  double (*square_errors)(const double* x, const double* shares, const double* radii,
                          int64_t count);
  void (*widen)(const float* from, int64_t count, double* to);
  Dot (*dot)(const float* a, const float* b, int64_t count);

  template <int>
  static ProductKernels with_lanes();
};

}  // namespace opdiff

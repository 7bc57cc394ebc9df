#include <array>
#include <cfloat>

#include "reference_ops/numerics/simd/lanes.h"
#include "reference_ops/ops/recurrent/float32/product_kernels.h"

namespace opdiff {
namespace {

using namespace simd;
using Product = ProductKernels::Product;

// A tile's sums and one row of weights fill the registers.
constexpr int64_t kPanelVectors = 3;
constexpr int64_t kPanel = kPanelVectors * kLanes;
constexpr int64_t kTileRows = kLanes == 8 ? 8 : 4;

template <int64_t kRows>
void multiply_tile(const Product& product, int64_t row, int64_t column) {
  const float* weights = product.weights + column * product.depth;
  const double* x = product.x + row * product.x_stride;
  const int64_t stride = product.x_stride;
  std::array<Doubles, kRows * kPanelVectors> totals{};
  for (int64_t k = 0; k < product.depth;) {
    const int64_t end =
        k + ProductKernels::kRun < product.depth ? k + ProductKernels::kRun : product.depth;
    std::array<Doubles, kRows * kPanelVectors> run{};
    for (; k < end; ++k) {
      if (kRows > 2) __builtin_prefetch(weights + (k + 32) * kPanel);
#pragma GCC unroll 24
      for (int64_t i = 0; i < kRows * kPanelVectors; ++i) {
        run[i] += x[i / kPanelVectors * stride + k] *
                  load(weights + k * kPanel + i % kPanelVectors * kLanes);
      }
    }
#pragma GCC unroll 24
    for (int64_t i = 0; i < kRows * kPanelVectors; ++i) totals[i] += run[i];
  }
  for (int64_t i = 0; i < kRows * kPanelVectors; ++i) {
    store(product.sums + (row + i / kPanelVectors) * product.columns + column +
              i % kPanelVectors * kLanes,
          totals[i]);
  }
}

void multiply(const Product& product) {
  for (int64_t column = 0; column < product.columns; column += kPanel) {
    int64_t row = 0;
    for (; row + kTileRows <= product.rows; row += kTileRows)
      multiply_tile<kTileRows>(product, row, column);
    for (; row + 2 <= product.rows; row += 2) multiply_tile<2>(product, row, column);
    if (row < product.rows) multiply_tile<1>(product, row, column);
  }
}

void square_columns(const float* weights, int64_t columns, int64_t depth, double* squares) {
  for (int64_t column = 0; column < columns; column += kPanel) {
    std::array<Doubles, kPanelVectors> sums{};
    for (int64_t k = 0; k < depth; ++k) {
#pragma GCC unroll 3
      for (Doubles& sum : sums) {
        sum += load(weights) * load(weights);
        weights += kLanes;
      }
    }
    store(squares + column, sums);
  }
}

double square_errors(const double* x, const double* shares, const double* radii, int64_t count) {
  Doubles sum{};
  for (int64_t k = 0; k < count; k += kLanes) {
    Doubles error = load(shares + k) * magnitude(load(x + k));
    if (radii) error += load(radii + k);
    sum += error * error;
  }
  return total(sum);
}

void widen_row(const float* from, int64_t count, double* to) {
  int64_t k = 0;
  for (; k + kLanes <= count; k += kLanes) store(to + k, load(from + k));
  for (; k < count; ++k) to[k] = from[k];
}

// Adds `term` to `high`, and what that rounded away to `low`.
template <class Number>
void add_exactly(Number term, Number& high, Number& low) {
  const Number sum = high + term;
  const Number taken = sum - high;
  low += (high - (sum - taken)) + (term - taken);
  high = sum;
}

// A product of two float32 is exact in double, so fusing it changes nothing.
ProductKernels::Dot compensated_dot(const float* a, const float* b, int64_t count) {
  Doubles high{};
  Doubles low{};
  Doubles sizes{};
  int64_t k = 0;
  for (; k + kLanes <= count; k += kLanes) {
    const Doubles term = load(a + k) * load(b + k);
    add_exactly(term, high, low);
    sizes += magnitude(term);
  }
  ProductKernels::Dot dot{0, total(low), total(sizes)};
  for (int lane = 0; lane < kLanes; ++lane) add_exactly<double>(high[lane], dot.high, dot.low);
  for (; k < count; ++k) {
    const double term = static_cast<double>(a[k]) * b[k];
    add_exactly(term, dot.high, dot.low);
    dot.error += __builtin_fabs(term);
  }
  const double share = static_cast<double>(count + 2 * kLanes) * DBL_EPSILON;
  dot.error *= share * share;
  return dot;
}

}  // namespace

template <int>
ProductKernels ProductKernels::with_lanes() {
  return {
      kLanes,    kPanel,         opdiff::multiply, opdiff::square_columns, opdiff::square_errors,
      widen_row, compensated_dot};
}
template ProductKernels ProductKernels::with_lanes<kLanes>();

}  // namespace opdiff

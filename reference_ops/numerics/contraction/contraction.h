#pragma once

#include <functional>
#include <vector>

#include "reference_ops/core/shape.h"

// The one form behind matrix products and convolutions, as loops over the tensors' flat elements:
//   y[batch, row, column] = alpha · Σ a[batch, row, k] · b[batch, k, column] + beta · c
// Here k runs over the depth, and over the taps of each column's window.
namespace opdiff {

// A position in each tensor, or a step through each.
struct Offsets {
  int64_t a = 0;
  int64_t b = 0;
  int64_t c = 0;
  int64_t y = 0;

  void add(const Offsets& step, int64_t times = 1) {
    *this = {a + times * step.a, b + times * step.b, c + times * step.c, y + times * step.y};
  }
};

struct Loop {
  int64_t length;
  Offsets step;
};

// A loop over columns. Tap t of column j reads b at the coordinate first + j·stride + t·dilation,
// and `step.b` is the step of that coordinate. A tap outside [0, extent) is padding, and no term.
struct ColumnLoop {
  int64_t length;
  Offsets step;
  int64_t extent = length;
  int64_t first = 0;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t taps = 1;
  int64_t tap_step = 0;  // through a
};

// In each list, the last loop runs fastest.
struct Contraction {
  Offsets start{};
  std::vector<Loop> batches{};
  std::vector<Loop> rows{};           // they do not move through b
  std::vector<ColumnLoop> columns{};  // they move through a only by their taps
  std::vector<Loop> depth{};          // they move through a and b only

  // Adds an axis of the result, as rows or columns if it moves through only one of a and b.
  void add_result_axis(const Loop& loop);
};

// All the sums of one node. Its parts write each element of the result once between them.
struct ProductSums {
  Shape shape;        // of the result
  int64_t terms = 0;  // at most, in one sum
  std::function<Contraction(int64_t)> part{};
  int64_t parts = 1;
  double alpha = 1;
  double beta = 1;

  // Sums that need only one part.
  static ProductSums of(Shape shape, Contraction whole);
};

// A contraction with its counts and the offsets of its terms worked out.
struct ContractionIndex {
  static constexpr int32_t kPadding = -1;

  explicit ContractionIndex(Contraction contraction);

  [[nodiscard]] Offsets batch_at(int64_t batch) const;  // with the contraction's start
  [[nodiscard]] Offsets row_at(int64_t row) const;
  // Also writes where each tap of the column reads b, or kPadding, `step` entries apart.
  Offsets column_at(int64_t column, int32_t* tap_positions, int64_t step) const;

  // Calls `add(position in a, position in b)` for each term of the sum that starts at `at`.
  template <class Add>
  void for_each_term(const Offsets& at, const int32_t* tap_positions, int64_t step, Add add) const {
    for (int64_t first = 0; first < terms; first += taps) {
      for (int64_t tap = 0; tap < taps; ++tap) {
        const int32_t position = tap_positions[tap * step];
        if (position != kPadding) add(at.a + in_a[first + tap], at.b + in_b[first] + position);
      }
    }
  }

  Contraction loops;
  int64_t batches = 1;
  int64_t rows = 1;
  int64_t columns = 1;
  int64_t taps = 1;
  int64_t terms = 0;  // the depth times the taps; the taps run fastest
  std::vector<int32_t> in_a;
  std::vector<int32_t> in_b;  // without the position of the tap
};

// The positions in a and b of the factors of one sum.
using TermPositions = std::vector<std::pair<int64_t, int64_t>>;

// Visits the sums one by one, which is the slow and plain way to compute them.
void for_each_sum(const ProductSums& sums,
                  const std::function<void(const Offsets&, const TermPositions&)>& visit);

// The step of each axis of `to` through a tensor that broadcasts to it. Throws if it does not.
Ints broadcast_steps(const Shape& from, const Shape& to);

}  // namespace opdiff

#pragma once

#include <cstdint>

namespace opdiff {

// The vector code of a contraction. Blocks of both operands are packed as doubles, in which the
// product of two float32 values is exact.
struct ContractionKernels {
  static constexpr int64_t kDepthBlock = 256;   // terms that are added up in a register
  static constexpr int64_t kColumnBlock = 240;  // also the distance between two rows of sums
  static constexpr int64_t kColumnStep = 8;     // counts of columns are rounded up to this
  static constexpr int64_t kPanelStep = 24;     // and the room for packed columns to this
  static constexpr int64_t kRowTile = 8;
  static constexpr int64_t kPackedRow =
      kDepthBlock + 8;  // so that rows use other sets of the cache

  struct Factor {
    const void* values;
    bool is_double;   // or else float32
    bool magnitudes;  // drops the signs
  };

  // Term k of a row is the element starts[row] + offsets[k].
  struct Rows {
    const int64_t* starts;
    int64_t count;  // at most kRowTile
    const int32_t* offsets;
    bool is_consecutive;  // whether each offset is one more than the last
  };

  // How one tap of kColumnStep columns can be read.
  struct Run {
    int32_t start;
    int16_t stride;  // 1 or 2, or 0 if the elements must be read one by one
    bool has_padding;
  };

  // Term k of a column is the element start + offsets[k] + positions[tap][column], or 0 if that
  // position is negative. The taps take turns, beginning with `first_tap`.
  struct Columns {
    int64_t start;
    int64_t count;
    const int32_t* offsets;
    int64_t first_tap;
    int64_t taps;
    const int32_t* positions;
    const Run* runs;  // [taps, count / kColumnStep]
  };

  // The memory that the next call of pack_rows will read, in kRowTile pieces.
  struct Upcoming {
    const char* first;
    int64_t step;
  };

  // y = alpha · sums + addends, with an error of at most error_scale · column_norms in alpha ·
  // sums.
  struct Rounding {
    const double* sums;
    const double* column_norms;
    int64_t count;
    double error_scale;
    double alpha;
    const double* addends;
    bool shares_addend;  // whether the first addend serves all columns
  };

  // Both add the squares of what they pack to `squares`, which has one entry for each row or
  // column.
  void (*pack_rows)(Factor, const Rows&, int64_t depth, double* packed, double* squares);
  void (*pack_columns)(Factor, const Columns&, int64_t depth, double* packed, double* squares);
  void (*multiply)(const double* packed_rows, int64_t rows, const double* packed_columns,
                   int64_t columns, int64_t depth, bool accumulates, double* sums, Upcoming);
  // Replaces each square by its root, or by up to 7% more.
  void (*bound_roots)(double* squares, int64_t count);
  // Writes exactly `count` results. NaN stands for an undecided one; returns whether there is any.
  bool (*round)(const Rounding&, float* y);

  template <int>
  static ContractionKernels with_lanes();
};

}  // namespace opdiff

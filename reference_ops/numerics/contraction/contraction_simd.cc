#include "reference_ops/numerics/contraction/kernels.h"
#include "reference_ops/numerics/simd/lanes.h"

namespace opdiff::contraction {
namespace {

using namespace simd;
using Kernels = ContractionKernels;

// A tile's sums fill three quarters of the vector registers.
constexpr int kTileRows = kLanes == 8 ? 8 : 4;
constexpr int kTileVectors = 3;
// Packed columns lie in panels of this width, each of which holds one term after the other.
constexpr int64_t kPanel = kTileVectors * kLanes;
static_assert(Kernels::kPanelStep % kPanel == 0 && Kernels::kColumnBlock % kPanel == 0);

Longs kept_bits(Kernels::Factor factor) { return Longs{} + (factor.magnitudes ? INT64_MAX : -1); }

Doubles gathered(const float* from, const int32_t* indices) { return gather(from, indices); }
Doubles gathered(const double* from, const int32_t* indices) {
  Doubles values{};
#pragma GCC unroll 8
  for (int lane = 0; lane < kLanes; ++lane) values[lane] = from[indices[lane]];
  return values;
}

template <class Element>
void pack_rows_of(Kernels::Factor factor, const Kernels::Rows& rows, int64_t depth, double* packed,
                  double* squares) {
  const Longs kept = kept_bits(factor);
  const int32_t* offsets = rows.offsets;
  const bool is_consecutive = rows.is_consecutive;
  for (int64_t row = 0; row < rows.count; ++row, packed += Kernels::kPackedRow) {
    const Element* from = static_cast<const Element*>(factor.values) + rows.starts[row];
    const Element* run = from + offsets[0];
    Doubles even{};
    Doubles odd{};
    int64_t k = 0;
    for (; k + kLanes <= depth; k += kLanes) {
      const Doubles values = is_consecutive ? load(run + k) : gathered(from, offsets + k);
      store(packed + k, Longs(values) & kept);
      // Two sums take turns, so that neither waits for the last addition.
      const Doubles sum = even + values * values;
      even = odd;
      odd = sum;
    }
    double sum = total(even + odd);
    for (; k < depth; ++k) {
      const double value = from[offsets[k]];
      packed[k] = factor.magnitudes ? __builtin_fabs(value) : value;
      sum += value * value;
    }
    squares[row] += sum;
  }
}

void pack_rows(Kernels::Factor factor, const Kernels::Rows& rows, int64_t depth, double* packed,
               double* squares) {
  (factor.is_double ? pack_rows_of<double> : pack_rows_of<float>)(factor, rows, depth, packed,
                                                                  squares);
}

template <class Element>
Doubles every_other(const Element* from) {
  const Doubles first = load(from);
  const Doubles second = load(from + kLanes);
#if OPDIFF_LANES == 8
  return __builtin_shufflevector(first, second, 0, 2, 4, 6, 8, 10, 12, 14);
#elif OPDIFF_LANES == 4
  return __builtin_shufflevector(first, second, 0, 2, 4, 6);
#else
  return __builtin_shufflevector(first, second, 0, 2);
#endif
}

// One tap of the columns that begin `lane` columns into a run.
template <class Element>
Doubles read_run(const Element* from, Kernels::Run run, int64_t lane, const int32_t* positions) {
  Doubles read;
  if (run.stride == 1) {
    read = load(from + run.start + lane);
  } else if (run.stride == 2) {
    read = every_other(from + run.start + 2 * lane);
  } else {
    const Words safe = load_as<Words>(positions) & (load_as<Words>(positions) >= 0);
    read = gathered(from, reinterpret_cast<const int32_t*>(&safe));
  }
  if (!run.has_padding) return read;
  return Doubles(Longs(read) & __builtin_convertvector(load_as<Words>(positions) >= 0, Longs));
}

template <class Element>
void pack_columns_of(Kernels::Factor factor, const Kernels::Columns& given, int64_t depth,
                     double* packed, double* squares) {
  // A few terms at a time keep the reads close, whether neighbours in memory are columns or terms.
  constexpr int64_t kTermsAtOnce = 16;
  const Kernels::Columns columns = given;
  const Longs kept = kept_bits(factor);
  const Element* values = static_cast<const Element*>(factor.values) + columns.start;
  const int64_t all_positions = columns.taps * columns.count;
  for (int64_t first = 0; first < depth; first += kTermsAtOnce) {
    const int64_t end = first + kTermsAtOnce < depth ? first + kTermsAtOnce : depth;
    const int64_t first_position = (columns.first_tap + first) % columns.taps * columns.count;
    for (int64_t column = 0; column < columns.count; column += kLanes) {
      double* to = packed + column / kPanel * kPanel * depth + column % kPanel;
      const int64_t lane = column % Kernels::kColumnStep;
      Doubles even = load(squares + column);
      Doubles odd{};
      auto at = static_cast<uint64_t>(first_position + column);
      for (int64_t k = first; k < end; ++k) {
        const Doubles read =
            read_run(values + columns.offsets[k], columns.runs[at / Kernels::kColumnStep], lane,
                     columns.positions + at);
        store(to + k * kPanel, Longs(read) & kept);
        const Doubles sum = even + read * read;
        even = odd;
        odd = sum;
        at += columns.count;
        if (at >= static_cast<uint64_t>(all_positions)) at = column;
      }
      store(squares + column, even + odd);
    }
  }
}

void pack_columns(Kernels::Factor factor, const Kernels::Columns& columns, int64_t depth,
                  double* packed, double* squares) {
  (factor.is_double ? pack_columns_of<double> : pack_columns_of<float>)(factor, columns, depth,
                                                                        packed, squares);
}

template <int kRows, int kVectors>
void multiply_tile(const double* rows, const double* panel, int64_t depth, bool accumulates,
                   double* sums, Kernels::Upcoming upcoming) {
  // NOLINTBEGIN(modernize-avoid-c-arrays): std::array has inline functions that other files use.
  Doubles tile[kRows][kVectors] = {};
  Doubles column[kVectors];
  // NOLINTEND(modernize-avoid-c-arrays)
  for (int64_t k = 0; k < depth; ++k) {
    if (kRows == kTileRows)
      __builtin_prefetch(upcoming.first + (k & 7) * upcoming.step + k * sizeof(float), 0, 2);
#pragma GCC unroll 3
    for (int v = 0; v < kVectors; ++v) column[v] = load(panel + k * kPanel + v * kLanes);
#pragma GCC unroll 8
    for (int r = 0; r < kRows; ++r) {
      const Doubles factor = all(rows[r * Kernels::kPackedRow + k]);
#pragma GCC unroll 3
      for (int v = 0; v < kVectors; ++v) tile[r][v] += factor * column[v];
    }
  }
#pragma GCC unroll 8
  for (int r = 0; r < kRows; ++r) {
#pragma GCC unroll 3
    for (int v = 0; v < kVectors; ++v) {
      double* to = sums + r * Kernels::kColumnBlock + v * kLanes;
      store(to, accumulates ? load(to) + tile[r][v] : tile[r][v]);
    }
  }
}

template <int kRows>
void multiply_rows(const double* rows, const double* panels, int64_t columns, int64_t depth,
                   bool accumulates, double* sums, Kernels::Upcoming upcoming) {
  for (int64_t first = 0; first < columns; first += kPanel) {
    const int64_t vectors = (columns - first) / kLanes;
    (vectors == 1   ? multiply_tile<kRows, 1>
     : vectors == 2 ? multiply_tile<kRows, 2>
                    : multiply_tile<kRows, kTileVectors>)(rows, panels + first * depth, depth,
                                                          accumulates, sums + first, upcoming);
  }
}

void multiply_packed(const double* packed_rows, int64_t rows, const double* packed_columns,
                     int64_t columns, int64_t depth, bool accumulates, double* sums,
                     Kernels::Upcoming upcoming) {
  for (int64_t row = 0, height = 0; row < rows; row += height) {
    height = rows - row >= kTileRows ? kTileRows : rows - row >= 4 ? 4 : 1;
    auto multiply = multiply_rows<kTileRows>;
    if (height < kTileRows) multiply = height == 1 ? multiply_rows<1> : multiply_rows<4>;
    multiply(packed_rows + row * Kernels::kPackedRow, packed_columns, columns, depth, accumulates,
             sums + row * Kernels::kColumnBlock, upcoming);
  }
}

// Halving the bits of a double follows the tangents of the square root, which lie above it.
void bound_roots(double* squares, int64_t count) {
  for (int64_t i = 0; i < count; i += kLanes) {
    const Longs bits = load_as<Longs>(squares + i) & INT64_MAX;
    store(squares + i, ((bits >> 1) + (int64_t{1023} << 51) + 1) & (bits != 0));
  }
}

bool round_sums(const Kernels::Rounding& given, float* y) {
  const Kernels::Rounding row = given;
  const auto rounded = [&](int64_t i) {
    const Doubles addend = row.shares_addend ? all(row.addends[0]) : load(row.addends + i);
    return decide(row.alpha * load(row.sums + i) + addend,
                  row.error_scale * load(row.column_norms + i) + 0x1p-51 * magnitude(addend));
  };
  Undecided undecided;
  int64_t i = 0;
  for (; i + kLanes <= row.count; i += kLanes) store(y + i, undecided.note(rounded(i)));
  if (i < row.count) {
    const Floats last = undecided.note(rounded(i));
    for (int lane = 0; i + lane < row.count; ++lane) y[i + lane] = last[lane];
  }
  return undecided.any();
}

}  // namespace
}  // namespace opdiff::contraction

template <int>
opdiff::ContractionKernels opdiff::ContractionKernels::with_lanes() {
  return {contraction::pack_rows, contraction::pack_columns, contraction::multiply_packed,
          contraction::bound_roots, contraction::round_sums};
}
template opdiff::ContractionKernels opdiff::ContractionKernels::with_lanes<opdiff::simd::kLanes>();

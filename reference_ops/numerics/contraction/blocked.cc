#include "reference_ops/numerics/contraction/blocked.h"

#include <algorithm>
#include <array>

#include "reference_ops/core/threads.h"
#include "reference_ops/numerics/simd/dispatch.h"

namespace opdiff {
namespace {

constexpr int64_t blocks_in(int64_t count, int64_t size) { return (count + size - 1) / size; }

// The size of the fewest blocks of at most `largest` that share `count` about evenly.
constexpr int64_t even_block(int64_t count, int64_t largest, int64_t step) {
  return std::min(largest, round_up(blocks_in(count, blocks_in(count, largest)), step));
}

// How a contraction is cut into tasks, each of which is one block of rows and columns of one batch.
struct Blocking {
  using Kernels = ContractionKernels;
  // The sums of a block and its packed columns then take under 1 MB, and stay in the second cache.
  static constexpr int64_t kRowBlock = 256;
  static constexpr int64_t kMostTapPositions = int64_t{1} << 20;

  explicit Blocking(const ContractionIndex& index) {
    const int64_t widest =
        std::clamp(kMostTapPositions / std::max<int64_t>(index.taps, 1) & -Kernels::kColumnStep,
                   Kernels::kColumnStep, Kernels::kColumnBlock);
    columns = even_block(index.columns, widest, Kernels::kPanelStep);
    const int64_t others = blocks_in(index.columns, columns) * index.batches;
    const int64_t for_threads = blocks_in(index.rows, blocks_in(reference_threads(), others));
    rows = even_block(index.rows, std::min(kRowBlock, round_up(for_threads, Kernels::kRowTile)),
                      Kernels::kRowTile);
    row_blocks = blocks_in(index.rows, rows);
    tasks = others * row_blocks;
  }

  int64_t columns;
  int64_t rows;
  int64_t row_blocks;
  int64_t tasks;
};

// Finds whole loads that can stand for reading these columns one by one, and do not go past `last`.
ContractionKernels::Run run_behind(const int32_t* positions, int32_t last) {
  constexpr int32_t kStep = ContractionKernels::kColumnStep;
  int32_t inside = 0;
  while (inside < kStep && positions[inside] < 0) ++inside;
  for (const int16_t stride : std::array<int16_t, 2>{1, 2}) {
    const int32_t start = inside == kStep ? 0 : positions[inside] - inside * stride;
    int32_t signs = 0;
    int32_t misfits = 0;
    for (int32_t j = 0; j < kStep; ++j) {
      signs |= positions[j];
      misfits |= positions[j] < 0 ? 0 : positions[j] ^ (start + j * stride);
    }
    if (misfits == 0 && start >= 0 && start + kStep * stride - 1 <= last)
      return {start, stride, signs < 0};
  }
  return {0, 0, true};
}

void lay_out_columns(const ContractionIndex& index, int64_t first, int64_t count,
                     ColumnBlock& block) {
  constexpr int64_t kStep = ContractionKernels::kColumnStep;
  block.count = count;
  block.width = round_up(count, kStep);
  block.offsets.resize(count);
  block.tap_positions.assign(std::max<int64_t>(index.taps, 1) * block.width,
                             ContractionIndex::kPadding);
  block.is_consecutive_in_y = block.shares_c = true;
  for (int64_t j = 0; j < count; ++j) {
    block.offsets[j] = index.column_at(first + j, &block.tap_positions[j], block.width);
    block.is_consecutive_in_y &= block.offsets[j].y == block.offsets[0].y + j;
    block.shares_c &= block.offsets[j].c == block.offsets[0].c;
  }
  int32_t last = ContractionIndex::kPadding;
  for (const int32_t position : block.tap_positions) last = std::max(last, position);
  block.runs.resize(block.tap_positions.size() / kStep);
  for (int64_t k = 0; k < std::ssize(block.runs); ++k)
    block.runs[k] = run_behind(&block.tap_positions[k * kStep], last);
}

// One thread's memory. It is kept, since faulting it in would take longer than a small layer.
struct alignas(64) BlockMemory {
  using Kernels = ContractionKernels;
  std::array<double, Kernels::kRowTile * Kernels::kPackedRow> packed_rows;
  std::array<double, Kernels::kDepthBlock * Kernels::kColumnBlock> packed_columns;
  std::array<double, Blocking::kRowBlock * Kernels::kColumnBlock> sums;
  std::array<double, Kernels::kColumnBlock> column_norms;
  std::array<double, Blocking::kRowBlock> row_norms;
  std::array<int64_t, Blocking::kRowBlock> row_starts;
  std::array<Offsets, Blocking::kRowBlock> row_offsets;
};

struct BlockMultiplier {
  using Kernels = ContractionKernels;

  void run_tasks(int64_t begin, int64_t end) const {
    thread_local const std::unique_ptr<BlockMemory> memory(new BlockMemory);
    const int64_t per_columns = index.batches * blocking.row_blocks;
    ColumnBlock columns;
    for (int64_t task = begin; task < end; ++task) {
      const int64_t within = task % per_columns;
      if (task == begin || within == 0) {
        const int64_t first = task / per_columns * blocking.columns;
        lay_out_columns(index, first, std::min(blocking.columns, index.columns - first), columns);
      }
      const Offsets batch = index.batch_at(within / blocking.row_blocks);
      const int64_t first = within % blocking.row_blocks * blocking.rows;
      const int64_t rows = std::min(blocking.rows, index.rows - first);
      for (int64_t row = 0; row < rows; ++row) {
        (memory->row_offsets[row] = batch).add(index.row_at(first + row));
        memory->row_starts[row] = memory->row_offsets[row].a;
      }
      run_block(*memory, columns, batch.b, rows);
    }
  }

  void run_block(BlockMemory& memory, const ColumnBlock& columns, int64_t start_in_b,
                 int64_t rows) const {
    std::fill_n(memory.column_norms.begin(), columns.width, 0);
    std::fill_n(memory.row_norms.begin(), round_up(rows, Kernels::kRowTile), 0);
    if (index.terms == 0) {
      std::fill_n(memory.sums.begin(), columns.width, 0);
      return finish_rows(memory, columns, 0, rows, memory.sums.data(), 0);
    }
    for (int64_t first = 0; first < index.terms; first += Kernels::kDepthBlock) {
      const int64_t depth = std::min(Kernels::kDepthBlock, index.terms - first);
      const bool is_last = first + depth == index.terms;
      kernels.pack_columns(b,
                           {start_in_b, columns.width, &index.in_b[first], first % index.taps,
                            index.taps, columns.tap_positions.data(), columns.runs.data()},
                           depth, memory.packed_columns.data(), memory.column_norms.data());
      if (is_last) kernels.bound_roots(memory.column_norms.data(), columns.width);
      for (int64_t row = 0; row < rows; row += Kernels::kRowTile) {
        const int64_t count = std::min(Kernels::kRowTile, rows - row);
        // Sums that are finished in one go can all use the same place, in the first cache.
        double* sums = &memory.sums[depth == index.terms ? 0 : row * Kernels::kColumnBlock];
        kernels.pack_rows(a, {&memory.row_starts[row], count, &index.in_a[first], is_consecutive},
                          depth, memory.packed_rows.data(), &memory.row_norms[row]);
        kernels.multiply(memory.packed_rows.data(), count, memory.packed_columns.data(),
                         columns.width, depth, first > 0, sums,
                         row + count < rows ? upcoming(memory, row + count, rows, first)
                                            : upcoming(memory, 0, rows, first + depth));
        if (is_last) finish_rows(memory, columns, row, count, sums, Kernels::kColumnBlock);
      }
    }
  }

  // A network's weights are read once, so they come from far away unless they are asked for early.
  [[nodiscard]] Kernels::Upcoming upcoming(const BlockMemory& memory, int64_t row, int64_t rows,
                                           int64_t first) const {
    const auto* values = static_cast<const char*>(a.values);
    if (a.is_double || !is_consecutive || row + Kernels::kRowTile > rows || first >= index.terms)
      return {values, 0};
    constexpr int64_t kSize = sizeof(float);
    return {values + (memory.row_starts[row] + first) * kSize,
            (memory.row_starts[row + 1] - memory.row_starts[row]) * kSize};
  }

  // A product meets the additions of its own block, and one for each block. By the Cauchy-Schwarz
  // inequality, the sum of the products' magnitudes is at most the product of the two norms.
  void finish_rows(BlockMemory& memory, const ColumnBlock& columns, int64_t first, int64_t count,
                   const double* sums, int64_t step) const {
    const int64_t roundings =
        std::min(index.terms, Kernels::kDepthBlock) + index.terms / Kernels::kDepthBlock + 4;
    const double relative_error = 1.001 * 0x1p-53 * static_cast<double>(roundings);
    kernels.bound_roots(&memory.row_norms[first], round_up(count, Kernels::kRowTile));
    for (int64_t row = 0; row < count; ++row)
      take({index, columns, memory.row_offsets[first + row], sums + row * step,
            relative_error * memory.row_norms[first + row], memory.column_norms.data()});
  }

  const ContractionIndex& index;
  Kernels::Factor a;
  Kernels::Factor b;
  const std::function<void(const SumRow&)>& take;
  Blocking blocking{index};
  Kernels kernels = chosen_kernels<Kernels>();
  bool is_consecutive = std::ranges::adjacent_find(index.in_a, [](int32_t left, int32_t right) {
                          return right != left + 1;
                        }) == index.in_a.end();
};

}  // namespace

Tensor as_factor(const Tensor& tensor) {
  using enum ElementType;
  if (tensor.type() == kFloat32 || tensor.type() == kFloat64) return tensor;
  return Tensor::from_reals(tensor.type_info().bits <= 16 ? kFloat32 : kFloat64, tensor.shape(),
                            tensor.reals());
}

void multiply_in_blocks(const ProductSums& sums, const Tensor& a, const Tensor& b, TermSigns signs,
                        const std::function<void(const SumRow&)>& take) {
  constexpr int64_t kProductsForAThread = int64_t{1} << 22;
  constexpr int64_t kLeastWorkOfASum = 32;  // in products; packing and rounding take that long
  if (element_count(sums.shape) == 0) return;
  const auto factor = [&](const Tensor& tensor) {
    return ContractionKernels::Factor{tensor.bytes().data(), tensor.type() == ElementType::kFloat64,
                                      signs == TermSigns::kDropped};
  };
  for (int64_t part = 0; part < sums.parts; ++part) {
    const ContractionIndex index(sums.part(part));
    const BlockMultiplier multiplier{index, factor(a), factor(b), take};
    const Blocking& blocking = multiplier.blocking;
    const int64_t products = blocking.rows * blocking.columns * (index.terms + kLeastWorkOfASum);
    parallel_for(blocking.tasks, blocks_in(kProductsForAThread, products),
                 [&](int64_t begin, int64_t end) { multiplier.run_tasks(begin, end); });
  }
}

Tensor sums_in_double(const ProductSums& sums, const Tensor& a, const Tensor& b) {
  Tensor result = Tensor::unwritten(ElementType::kFloat64, sums.shape);
  const std::span<double> y = result.writable_values<double>();
  multiply_in_blocks(sums, as_factor(a), as_factor(b), TermSigns::kKept, [&](const SumRow& row) {
    for (int64_t j = 0; j < row.columns.count; ++j) y[row.at(j).y] = row.sums[j];
  });
  return result;
}

}  // namespace opdiff

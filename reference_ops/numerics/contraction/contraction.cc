#include "reference_ops/numerics/contraction/contraction.h"

#include "reference_ops/core/error.h"

namespace opdiff {
namespace {

template <class Loops, class Length>
int64_t trip_count(const Loops& loops, Length length) {
  Ints lengths;
  for (const auto& loop : loops) {
    if (loop.*length != 1) lengths.push_back(loop.*length);
  }
  return element_count(lengths);
}

int64_t term_count(const Contraction& loops) {
  return element_count(
      Ints{trip_count(loops.depth, &Loop::length), trip_count(loops.columns, &ColumnLoop::taps)});
}

Offsets offsets_in(const std::vector<Loop>& loops, int64_t index, Offsets at) {
  for (size_t k = loops.size(); k-- > 1; index /= loops[k].length)
    at.add(loops[k].step, index % loops[k].length);
  if (!loops.empty()) at.add(loops[0].step, index);
  return at;
}

// Puts one more loop outside those that `offsets` lists.
void repeat_offsets(std::vector<int32_t>& offsets, int64_t length, int64_t step) {
  const int64_t inner = std::ssize(offsets);
  offsets.resize(inner * length);
  for (int64_t k = 1; k < length; ++k) {
    for (int64_t i = 0; i < inner; ++i)
      offsets[k * inner + i] = static_cast<int32_t>(offsets[i] + k * step);
  }
}

}  // namespace

void Contraction::add_result_axis(const Loop& loop) {
  if (loop.length == 1) return;
  if (loop.step.b == 0) {
    rows.push_back(loop);
  } else if (loop.step.a == 0) {
    columns.push_back({loop.length, loop.step});
  } else {
    batches.push_back(loop);
  }
}

ProductSums ProductSums::of(Shape shape, Contraction whole) {
  const int64_t terms = term_count(whole);
  return {std::move(shape), terms, [whole = std::move(whole)](int64_t) { return whole; }};
}

ContractionIndex::ContractionIndex(Contraction contraction)
    : loops(std::move(contraction)),
      batches(trip_count(loops.batches, &Loop::length)),
      rows(trip_count(loops.rows, &Loop::length)),
      columns(trip_count(loops.columns, &ColumnLoop::length)),
      taps(trip_count(loops.columns, &ColumnLoop::taps)),
      terms(term_count(loops)) {
  // Where b has no elements, every tap is padding.
  if (terms == 0 || trip_count(loops.columns, &ColumnLoop::extent) == 0) {
    terms = taps = 0;
    return;
  }
  in_a = in_b = {0};
  for (size_t k = loops.columns.size(); k-- > 0;) {
    repeat_offsets(in_a, loops.columns[k].taps, loops.columns[k].tap_step);
    repeat_offsets(in_b, loops.columns[k].taps, 0);
  }
  for (size_t k = loops.depth.size(); k-- > 0;) {
    repeat_offsets(in_a, loops.depth[k].length, loops.depth[k].step.a);
    repeat_offsets(in_b, loops.depth[k].length, loops.depth[k].step.b);
  }
}

Offsets ContractionIndex::batch_at(int64_t batch) const {
  return offsets_in(loops.batches, batch, loops.start);
}

Offsets ContractionIndex::row_at(int64_t row) const { return offsets_in(loops.rows, row, {}); }

Offsets ContractionIndex::column_at(int64_t column, int32_t* tap_positions, int64_t step) const {
  Offsets at;
  if (taps > 0) tap_positions[0] = 0;
  int64_t inner = 1;  // the taps of the later loops, which are already listed
  for (size_t k = loops.columns.size(); k-- > 0;) {
    const ColumnLoop& loop = loops.columns[k];
    const int64_t j = k == 0 ? column : column % loop.length;
    if (k > 0) column /= loop.length;
    at.add({0, 0, loop.step.c, loop.step.y}, j);
    if (taps == 0) continue;
    // Tap 0 comes last, because it overwrites the list that the others are made from.
    for (int64_t tap = loop.taps; tap-- > 0;) {
      const int64_t coordinate = loop.first + j * loop.stride + tap * loop.dilation;
      const bool is_inside = coordinate >= 0 && coordinate < loop.extent;
      for (int64_t i = 0; i < inner; ++i) {
        const int32_t rest = tap_positions[i * step];
        tap_positions[(tap * inner + i) * step] =
            is_inside && rest != kPadding ? static_cast<int32_t>(rest + coordinate * loop.step.b)
                                          : kPadding;
      }
    }
    inner *= loop.taps;
  }
  return at;
}

void for_each_sum(const ProductSums& sums,
                  const std::function<void(const Offsets&, const TermPositions&)>& visit) {
  if (element_count(sums.shape) == 0) return;
  TermPositions terms;
  for (int64_t part = 0; part < sums.parts; ++part) {
    const ContractionIndex index(sums.part(part));
    std::vector<int32_t> tap_positions(index.taps);
    for (int64_t column = 0; column < index.columns; ++column) {
      const Offsets of_column = index.column_at(column, tap_positions.data(), 1);
      for (int64_t row = 0; row < index.batches * index.rows; ++row) {
        Offsets at = index.batch_at(row / index.rows);
        at.add(index.row_at(row % index.rows));
        at.add(of_column);
        terms.clear();
        index.for_each_term(at, tap_positions.data(), 1,
                            [&](int64_t a, int64_t b) { terms.emplace_back(a, b); });
        visit(at, terms);
      }
    }
  }
}

Ints broadcast_steps(const Shape& from, const Shape& to) {
  OPDIFF_REQUIRE(broadcast_shapes(from, to) == to, "shape {} does not broadcast to {}",
                 to_text(from), to_text(to));
  Ints steps = row_major_strides(from);
  for (size_t axis = 0; axis < from.size(); ++axis) {
    if (from[axis] == 1) steps[axis] = 0;
  }
  steps.insert(steps.begin(), to.size() - from.size(), 0);
  return steps;
}

}  // namespace opdiff

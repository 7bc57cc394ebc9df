#pragma once

#include <functional>

#include "reference_ops/ops/recurrent/cell_enclosure.h"

namespace opdiff {

// One step of one batch row. The spans for the cell state c are empty unless it is an LSTM.
struct RowStep {
  const CellEnclosure& cell;
  int64_t direction;
  int64_t x_row;
  int64_t y_row;
  std::span<const Interval> old_h;
  std::span<const Interval> old_c;
  std::span<const Interval> output_sum;
  std::span<Interval> h;  // as it goes to Y and Y_h
  std::span<Interval> c;
  std::span<Interval> carried_h;  // as the next step reads it; at first a copy of h
};

// Walks every direction, step and batch row, and gives Y, Y_h and (for an LSTM) Y_c.
// `settle` may narrow each step's results before they are used.
std::vector<Intervals> unroll(const Recurrence& op, const RecurrentOperands& operands,
                              const ErrorModel& model,
                              const std::function<void(const RowStep&)>& settle);

}  // namespace opdiff

#pragma once

#include <array>
#include <span>

#include "reference_ops/numerics/product.h"
#include "reference_ops/ops/recurrent/recurrence.h"

namespace opdiff {

// The states of several batch rows, one after the other.
struct StateRanges {
  Intervals h;
  Intervals c;           // LSTM only
  Intervals output_sum;  // LSTM only: the output gate's sum, before the new c's peephole
};

// One direction's step in interval arithmetic. With the default error model it encloses the real
// result, which is the fast path; with a backend's, it is the bound on that backend.
class CellEnclosure {
 public:
  CellEnclosure(const Recurrence& op, const RecurrentOperands& operands, int64_t direction,
                const ErrorModel& model);

  // Row k of `before` reads row x_rows[k] of X.
  [[nodiscard]] StateRanges step(const Ints& x_rows, const StateRanges& before) const;

  // Whether an LSTM's unit j gives h[j] by itself, with no projection or layer norm.
  [[nodiscard]] bool has_separate_units() const {
    return operands_[kProjection].empty() && operands_[kNormScale].empty();
  }
  // For such an LSTM, computes h[j] from the output gate's sum and the new c.
  [[nodiscard]] Interval lstm_output(int64_t j, Interval output_sum, Interval c) const;

 private:
  [[nodiscard]] Intervals rnn_step(const Intervals& sums) const;
  [[nodiscard]] Intervals gru_step(const Intervals& sums, const Intervals& h, int64_t rows) const;
  [[nodiscard]] StateRanges lstm_step(Intervals sums, const Intervals& c, int64_t rows) const;
  void normalise(Intervals& sums, int64_t gate) const;
  [[nodiscard]] Interval gated_cell(Interval output_sum, Interval c) const;
  [[nodiscard]] Intervals project(Intervals products, int64_t rows) const;

  [[nodiscard]] Interval term(Interval value) const;
  [[nodiscard]] Interval with_peephole(int64_t gate, int64_t j, Interval sum, Interval c) const;
  [[nodiscard]] Interval clipped(Interval value) const;
  [[nodiscard]] Interval activate(size_t function, Interval sum) const;

  const Recurrence& op_;
  const RecurrentOperands& operands_;
  const ErrorModel& model_;
  const std::array<Activation, 3>& activations_;
  int64_t terms_;
  double term_error_;
  int64_t plain_rows_;  // of R: those that multiply h as it is. GRU's last block does not.
  ProductEnclosure times_r_;
  ProductEnclosure times_gru_r_;
  ProductEnclosure times_projection_;
  Intervals input_sums_;      // W·x + Wb for every row of X
  Intervals recurrent_bias_;  // Rb
  std::span<const Interval> peepholes_;
};

}  // namespace opdiff

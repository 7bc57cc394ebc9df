#pragma once

#include <span>

#include "reference_ops/exact/real.h"
#include "reference_ops/recurrent/recurrence.h"

namespace opdiff {

// The definition of one step, for one batch row and direction: the specification's formulas in
// MPFR, rounded once.
class StepDefinition {
 public:
  struct State {
    double h;
    double c;  // 0 unless an LSTM
  };

  // `x_row` counts rows of X. `h` and `c` are the previous state.
  StepDefinition(const Recurrence& op, const Invocation& call, int64_t direction, int64_t x_row,
                 std::vector<double> h, std::vector<double> c);

  // The new state of hidden unit j.
  State unit(int64_t j);

 private:
  struct RealState {
    Real h;
    Real c;
  };

  [[nodiscard]] RealState rnn(int64_t j) const;
  [[nodiscard]] RealState lstm(int64_t j) const;
  RealState gru(int64_t j);

  [[nodiscard]] Real input_sum(int64_t gate, int64_t j) const;      // W·x + Wb
  [[nodiscard]] Real recurrent_sum(int64_t gate, int64_t j) const;  // R·h + Rb
  [[nodiscard]] Real sum(int64_t gate, int64_t j) const;
  [[nodiscard]] Real with_peephole(int64_t gate, int64_t j, const Real& c) const;
  [[nodiscard]] Real bias(int64_t position) const;
  [[nodiscard]] Real clipped(const Real& value) const;
  [[nodiscard]] double recurrent_weight(int64_t gate, int64_t j, int64_t k) const;
  const std::vector<Real>& reset_state();  // r ⊙ h

  const Recurrence& op_;
  const Invocation& call_;
  int64_t direction_;
  int64_t x_row_;
  std::vector<double> h_;
  std::vector<double> c_;
  const Activation& f_;
  const Activation& g_;
  const Activation& output_activation_;
  int bits_ = 0;
  std::map<int, std::vector<Real>> reset_states_;  // by bits: every unit needs all of it
};

}  // namespace opdiff

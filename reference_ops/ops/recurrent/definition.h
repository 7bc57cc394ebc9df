#pragma once

#include <span>

#include "reference_ops/numerics/real.h"
#include "reference_ops/ops/recurrent/recurrence.h"

namespace opdiff {

// A node's operands by slot, from tensors or from ranges that are points.
struct OperandValues {
  const Invocation* call = nullptr;
  const RecurrentOperands* points = nullptr;

  [[nodiscard]] bool has(size_t slot) const {
    return call ? call->optional_input(slot) != nullptr : !points->at(slot).empty();
  }
  [[nodiscard]] double at(size_t slot, int64_t position) const {
    return call ? call->inputs[slot]->real_at(position) : points->at(slot)[position].low;
  }
};

// The definition of one step, for one batch row and direction: the specification's formulas in
// MPFR, rounded once.
class StepDefinition {
 public:
  struct State {
    double h;
    double c;  // each is 0 where the state has no such element
  };

  // `x_row` counts rows of X. `h` and `c` are the previous state.
  StepDefinition(const Recurrence& op, OperandValues operands, int64_t direction, int64_t x_row,
                 std::vector<double> h, std::vector<double> c);

  // Element j of the new state.
  State unit(int64_t j);

 private:
  struct RealState {
    Real h;
    Real c;
  };

  [[nodiscard]] RealState rnn(int64_t j) const;
  RealState lstm(int64_t j);
  RealState gru(int64_t j);

  [[nodiscard]] Real input_sum(int64_t gate, int64_t j) const;      // W·x + Wb
  [[nodiscard]] Real recurrent_sum(int64_t gate, int64_t j) const;  // R·h + Rb
  [[nodiscard]] Real sum(int64_t gate, int64_t j) const;
  Real with_peephole(int64_t gate, int64_t j);
  Real lstm_gate(int64_t gate, int64_t j);  // before its activation
  Real new_cell(int64_t j);
  Real gated_cell(int64_t j);
  Real projected(int64_t j);
  [[nodiscard]] double operand(size_t slot, int64_t position) const {
    return operands_.at(slot, position);
  }
  [[nodiscard]] Real bias(int64_t position) const;
  [[nodiscard]] Real clipped(const Real& value) const;
  [[nodiscard]] double recurrent_weight(int64_t gate, int64_t j, int64_t k) const;
  const std::vector<Real>& reset_state();  // r ⊙ h

  const Recurrence& op_;
  OperandValues operands_;
  int64_t direction_;
  int64_t x_row_;
  std::vector<double> h_;
  std::vector<double> c_;
  const Activation& f_;
  const Activation& g_;
  const Activation& output_activation_;
  int bits_ = 0;
  // These are cached for each precision, since every unit needs the whole vector.
  std::map<int, std::vector<Real>> reset_states_;
  std::map<int, std::array<std::vector<Real>, 4>> standardised_;
  std::map<int, std::vector<Real>> products_;
};

}  // namespace opdiff

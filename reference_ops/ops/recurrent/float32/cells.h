#pragma once

#include "reference_ops/ops/recurrent/gates.h"

namespace opdiff {

// One step with the default activations, on balls of any precision. `Unit` gives, as balls:
// input_sum(gate), recurrent_sum(gate), peephole(gate), old_h() and old_c().

struct CellOptions {
  double clip;
  bool has_peepholes;
  bool input_forget;
  bool linear_before_reset;
};

template <class Unit>
[[gnu::always_inline]] inline auto gate_sum(const Unit& unit, int64_t gate) {
  return unit.input_sum(gate) + unit.recurrent_sum(gate);
}

template <class Number>
struct CellResult {
  Number h;
  Number c{};
};

template <class Unit>
auto lstm_cell(const Unit& unit, const CellOptions& options) {
  using Number = decltype(unit.old_c());
  const auto gate = [&](int64_t which, const Number& c) {
    Number sum = gate_sum(unit, which);
    if (options.has_peepholes) sum = sum + unit.peephole(which) * c;
    return sigmoid(clipped(sum, options.clip));
  };
  const Number old_c = unit.old_c();
  const Number i = gate(kInputGate, old_c);
  const Number f = options.input_forget ? complement(i) : gate(kForgetGate, old_c);
  const Number c = f * old_c + i * tanh(clipped(gate_sum(unit, kCellGate), options.clip));
  return CellResult<Number>{gate(kOutputGate, c) * tanh(c), c};
}

template <class Unit>
auto reset_gate(const Unit& unit, const CellOptions& options) {
  return sigmoid(clipped(gate_sum(unit, kResetGate), options.clip));
}

// Without linear_before_reset, the hidden gate's recurrent sum is that of r ⊙ h.
template <class Unit>
auto gru_cell(const Unit& unit, const CellOptions& options) {
  using Number = decltype(unit.old_h());
  const Number z = sigmoid(clipped(gate_sum(unit, kUpdateGate), options.clip));
  Number recurrent = unit.recurrent_sum(kHiddenGate);
  if (options.linear_before_reset) recurrent = reset_gate(unit, options) * recurrent;
  const Number n = tanh(clipped(unit.input_sum(kHiddenGate) + recurrent, options.clip));
  return CellResult<Number>{complement(z) * n + z * unit.old_h()};
}

template <class Unit>
auto rnn_cell(const Unit& unit, const CellOptions& options) {
  return CellResult<decltype(unit.old_h())>{tanh(clipped(gate_sum(unit, 0), options.clip))};
}

}  // namespace opdiff

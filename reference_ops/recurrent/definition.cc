#include "reference_ops/recurrent/definition.h"

namespace opdiff {

StepDefinition::StepDefinition(const Recurrence& op, const Invocation& call, int64_t direction,
                               int64_t x_row, std::vector<double> h, std::vector<double> c)
    : op_(op),
      call_(call),
      direction_(direction),
      x_row_(x_row),
      h_(std::move(h)),
      c_(std::move(c)),
      f_(op.activations[direction][0]),
      g_(op.activations[direction][1]),
      output_activation_(op.activations[direction][2]) {}

StepDefinition::State StepDefinition::unit(int64_t j) {
  const FloatFormat& format = info(op_.type).format;
  return with_enough_bits([&](int bits) -> std::optional<State> {
    bits_ = bits;
    const RealState real = op_.cell == Cell::kLstm  ? lstm(j)
                           : op_.cell == Cell::kGru ? gru(j)
                                                    : rnn(j);
    const auto h = real.h.round(format);
    const auto c = real.c.round(format);
    return h && c ? std::optional(State{*h, *c}) : std::nullopt;
  });
}

StepDefinition::RealState StepDefinition::rnn(int64_t j) const {
  return {f_(clipped(sum(0, j))), Real(0, bits_)};
}

StepDefinition::RealState StepDefinition::gru(int64_t j) {
  const Real z = f_(clipped(sum(kUpdateGate, j)));
  Real candidate = input_sum(kHiddenGate, j);
  if (op_.linear_before_reset) {
    candidate += f_(clipped(sum(kResetGate, j))) * recurrent_sum(kHiddenGate, j);
  } else {
    const std::vector<Real>& reset_h = reset_state();
    for (int64_t k = 0; k < op_.hidden; ++k) {
      candidate += recurrent_weight(kHiddenGate, j, k) * reset_h[k];
    }
    candidate += bias(op_.gate_rows() + kHiddenGate * op_.hidden + j);
  }
  const Real n = g_(clipped(candidate));
  return {(1 - z) * n + h_[j] * z, Real(0, bits_)};
}

StepDefinition::RealState StepDefinition::lstm(int64_t j) const {
  const Real old_c(c_[j], bits_);
  const Real i = f_(clipped(with_peephole(kInputGate, j, old_c)));
  const Real f = op_.input_forget ? 1 - i : f_(clipped(with_peephole(kForgetGate, j, old_c)));
  const Real c = f * old_c + i * g_(clipped(sum(kCellGate, j)));
  const Real o = f_(clipped(with_peephole(kOutputGate, j, c)));
  return {o * output_activation_(op_.readings.has(Reading::kClipCellState) ? clipped(c) : c), c};
}

Real StepDefinition::input_sum(int64_t gate, int64_t j) const {
  const int64_t row = gate * op_.hidden + j;
  const int64_t first_weight = (direction_ * op_.gate_rows() + row) * op_.input;
  Real total = bias(row);
  for (int64_t k = 0; k < op_.input; ++k) {
    total.add_product(call_.inputs[kW]->real_at(first_weight + k),
                      call_.inputs[kX]->real_at(x_row_ * op_.input + k));
  }
  return total;
}

Real StepDefinition::recurrent_sum(int64_t gate, int64_t j) const {
  Real total = bias(op_.gate_rows() + gate * op_.hidden + j);
  for (int64_t k = 0; k < op_.hidden; ++k) total.add_product(recurrent_weight(gate, j, k), h_[k]);
  return total;
}

Real StepDefinition::sum(int64_t gate, int64_t j) const {
  return input_sum(gate, j) + recurrent_sum(gate, j);
}

Real StepDefinition::with_peephole(int64_t gate, int64_t j, const Real& c) const {
  const Tensor* p = call_.optional_input(kP);
  if (!p) return sum(gate, j);
  return sum(gate, j) + p->real_at((direction_ * 3 + gate) * op_.hidden + j) * c;
}

Real StepDefinition::bias(int64_t position) const {
  const Tensor* b = call_.optional_input(kB);
  return {b ? b->real_at(direction_ * 2 * op_.gate_rows() + position) : 0, bits_};
}

Real StepDefinition::clipped(const Real& value) const { return clamp(value, -op_.clip, op_.clip); }

double StepDefinition::recurrent_weight(int64_t gate, int64_t j, int64_t k) const {
  const int64_t row = direction_ * op_.gate_rows() + gate * op_.hidden + j;
  return call_.inputs[kR]->real_at(row * op_.hidden + k);
}

const std::vector<Real>& StepDefinition::reset_state() {
  std::vector<Real>& state = reset_states_[bits_];
  for (int64_t k = std::ssize(state); k < op_.hidden; ++k) {
    state.push_back(h_[k] * f_(clipped(sum(kResetGate, k))));
  }
  return state;
}

}  // namespace opdiff

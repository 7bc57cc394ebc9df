#include "reference_ops/ops/recurrent/definition.h"

#include "reference_ops/ops/recurrent/layer_norm.h"
#include "reference_ops/ops/recurrent/readings.h"

namespace opdiff {

namespace {

std::vector<Real> standardised(std::vector<Real> row) {
  const auto count = static_cast<double>(row.size());
  Real sum(0, row[0].bits());
  Real squares = sum;
  for (const Real& x : row) sum += x;
  for (Real& x : row) {
    x = x - sum / count;
    squares += clamp(x * x, 0, HUGE_VAL);
  }
  const Real factor = inverse_sqrt(squares / count + kLayerNormEpsilon);
  for (Real& x : row) x = x * factor;
  return row;
}

// A hybrid kernel quantises float32 values.
std::vector<Real> quantized(const std::vector<Real>& row, RowQuantization how) {
  std::vector<double> values;
  for (const Real& x : row) {
    const std::optional<double> value = x.round(info(ElementType::kFloat32).format);
    if (!value) throw Real::Undecided{};
    values.push_back(*value);
  }
  std::vector<Real> result;
  for (const double value : through_int8(values, how)) result.emplace_back(value, row[0].bits());
  return result;
}

}  // namespace

StepDefinition::StepDefinition(const Recurrence& op, OperandValues operands, int64_t direction,
                               int64_t x_row, std::vector<double> h, std::vector<double> c)
    : op_(op),
      operands_(operands),
      direction_(direction),
      x_row_(x_row),
      h_(through_int8(std::move(h), op.state_quantization)),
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

StepDefinition::RealState StepDefinition::lstm(int64_t j) {
  const Real zero(0, bits_);
  const Real c = j < op_.hidden ? new_cell(j) : zero;
  if (j >= op_.width) return {zero, c};
  return {!operands_.has(kProjection) ? gated_cell(j) : projected(j), c};
}

Real StepDefinition::new_cell(int64_t j) {
  const Real i = f_(lstm_gate(kInputGate, j));
  const Real f = op_.input_forget ? 1 - i : f_(lstm_gate(kForgetGate, j));
  return clamp(c_[j] * f + i * g_(lstm_gate(kCellGate, j)), -op_.cell_clip, op_.cell_clip);
}

Real StepDefinition::gated_cell(int64_t j) {
  const Real c = new_cell(j);
  return f_(lstm_gate(kOutputGate, j)) *
         output_activation_(op_.readings.has(kClipCellState) ? clipped(c) : c);
}

Real StepDefinition::projected(int64_t j) {
  std::vector<Real>& products = products_[bits_];
  if (products.empty()) {
    std::vector<Real> all;
    for (int64_t k = 0; k < op_.hidden; ++k) all.push_back(gated_cell(k));
    products = op_.product_quantization == RowQuantization::kNone
                   ? all
                   : quantized(all, op_.product_quantization);
  }
  Real total(!operands_.has(kProjectionBias) ? 0 : operand(kProjectionBias, j), bits_);
  for (int64_t k = 0; k < op_.hidden; ++k)
    total += operand(kProjection, j * op_.hidden + k) * products[k];
  return clamp(total, -op_.projection_clip, op_.projection_clip);
}

Real StepDefinition::lstm_gate(int64_t gate, int64_t j) {
  if (!operands_.has(kNormScale)) return clipped(with_peephole(gate, j));
  if (standardised_[bits_].at(gate).empty()) {
    std::vector<Real> sums;
    for (int64_t k = 0; k < op_.hidden; ++k) sums.push_back(with_peephole(gate, k));
    standardised_[bits_].at(gate) = standardised(std::move(sums));
  }
  const int64_t at = gate * op_.hidden + j;
  return operand(kNormScale, at) * standardised_[bits_].at(gate)[j] + operand(kNormBias, at);
}

Real StepDefinition::input_sum(int64_t gate, int64_t j) const {
  const int64_t row = gate * op_.hidden + j;
  const int64_t first_weight = (direction_ * op_.gate_rows() + row) * op_.input;
  Real total = bias(row);
  for (int64_t k = 0; k < op_.input; ++k) {
    total.add_product(operand(kW, first_weight + k), operand(kX, x_row_ * op_.input + k));
  }
  return total;
}

Real StepDefinition::recurrent_sum(int64_t gate, int64_t j) const {
  Real total = bias(op_.gate_rows() + gate * op_.hidden + j);
  for (int64_t k = 0; k < op_.width; ++k) total.add_product(recurrent_weight(gate, j, k), h_[k]);
  return total;
}

Real StepDefinition::sum(int64_t gate, int64_t j) const {
  return input_sum(gate, j) + recurrent_sum(gate, j);
}

// The output gate sees the new c.
Real StepDefinition::with_peephole(int64_t gate, int64_t j) {
  if (!operands_.has(kP) || gate == kCellGate) return sum(gate, j);
  const Real c = gate == kOutputGate ? new_cell(j) : Real(c_[j], bits_);
  return sum(gate, j) + operand(kP, (direction_ * 3 + gate) * op_.hidden + j) * c;
}

Real StepDefinition::bias(int64_t position) const {
  return {!operands_.has(kB) ? 0 : operand(kB, direction_ * 2 * op_.gate_rows() + position), bits_};
}

Real StepDefinition::clipped(const Real& value) const { return clamp(value, -op_.clip, op_.clip); }

double StepDefinition::recurrent_weight(int64_t gate, int64_t j, int64_t k) const {
  const int64_t row = direction_ * op_.gate_rows() + gate * op_.hidden + j;
  return operand(kR, row * op_.width + k);
}

const std::vector<Real>& StepDefinition::reset_state() {
  std::vector<Real>& state = reset_states_[bits_];
  for (int64_t k = std::ssize(state); k < op_.hidden; ++k) {
    state.push_back(h_[k] * f_(clipped(sum(kResetGate, k))));
  }
  return state;
}

}  // namespace opdiff

#include "reference_ops/ops/recurrent/cell_enclosure.h"

#include "reference_ops/ops/recurrent/layer_norm.h"
#include "reference_ops/ops/recurrent/readings.h"

namespace opdiff {
namespace {

// Beside the products: two biases, a peephole or reset product, and the rounding of that.
constexpr int64_t kExtraTerms = 4;

std::span<const Interval> part_for(int64_t direction, const Recurrence& op, const Intervals& all) {
  const size_t size = all.size() / op.directions;
  return std::span(all).subspan(direction * size, size);
}

}  // namespace

CellEnclosure::CellEnclosure(const Recurrence& op, const RecurrentOperands& operands,
                             int64_t direction, const ErrorModel& model)
    : op_(op),
      operands_(operands),
      model_(model),
      activations_(op.activations[direction]),
      terms_(op.input + op.width + kExtraTerms),
      term_error_(model.sum_error(static_cast<double>(terms_))),
      plain_rows_(op.gate_rows() - (op.cell == Cell::kGru ? op.hidden : 0)),
      times_r_(part_for(direction, op, operands[kR]).first(plain_rows_ * op.width), plain_rows_,
               op.width, terms_, model),
      times_gru_r_(part_for(direction, op, operands[kR]).subspan(plain_rows_ * op.width),
                   op.gate_rows() - plain_rows_, op.width, terms_, model),
      times_projection_(operands[kProjection], op.width, op.hidden, op.hidden + kExtraTerms, model),
      recurrent_bias_(op.gate_rows()),
      peepholes_(part_for(direction, op, operands[kP])) {
  const int64_t rows = op.gate_rows();
  const ProductEnclosure times_w(part_for(direction, op, operands[kW]), rows, op.input, terms_,
                                 model);
  input_sums_ = times_w(operands[kX], op.steps * op.batch);
  const auto bias = part_for(direction, op, operands[kB]);
  if (bias.empty()) return;
  for (int64_t i = 0; i < std::ssize(input_sums_); ++i) {
    input_sums_[i] = input_sums_[i] + term(bias[i % rows]);
  }
  for (int64_t i = 0; i < rows; ++i) recurrent_bias_[i] = term(bias[rows + i]);
}

StateRanges CellEnclosure::step(const Ints& x_rows, const StateRanges& before) const {
  const int64_t rows = std::ssize(x_rows);
  const int64_t width = op_.gate_rows();
  const Intervals from_h =
      times_r_(through_int8(before.h, op_.width, op_.state_quantization, model_), rows);
  Intervals sums(rows * width);
  for (int64_t n = 0; n < rows; ++n) {
    for (int64_t i = 0; i < width; ++i) {
      // An integer kernel rescales each product apart, with a multiplier that is rounded too.
      const Grid& grid = op_.grids.gates.at(i / op_.hidden);
      Interval sum = grid.hold(input_sums_[x_rows[n] * width + i], 2);
      if (i < plain_rows_)
        sum = sum + grid.hold(from_h[n * plain_rows_ + i], 2) + recurrent_bias_[i];
      sums[n * width + i] = grid.hold(sum, 0);
    }
  }
  if (op_.cell == Cell::kLstm) return lstm_step(std::move(sums), before.c, rows);
  return {op_.cell == Cell::kGru ? gru_step(sums, before.h, rows) : rnn_step(sums), {}, {}};
}

Intervals CellEnclosure::rnn_step(const Intervals& sums) const {
  Intervals h(sums.size());
  for (size_t i = 0; i < h.size(); ++i) h[i] = model_.store(activate(0, sums[i]));
  return h;
}

Intervals CellEnclosure::gru_step(const Intervals& sums, const Intervals& h, int64_t rows) const {
  const int64_t hidden = op_.hidden;
  const auto sum = [&](int64_t gate, int64_t i) {
    return sums[(i / hidden * 3 + gate) * hidden + i % hidden];
  };
  Intervals r(h.size());
  Intervals operand = h;
  for (int64_t i = 0; i < std::ssize(h); ++i) {
    r[i] = activate(0, sum(kResetGate, i));
    if (!op_.linear_before_reset) operand[i] = model_.store(r[i] * h[i]);
  }
  Intervals result = times_gru_r_(operand, rows);
  for (int64_t i = 0; i < std::ssize(h); ++i) {
    Interval recurrent = result[i] + recurrent_bias_[plain_rows_ + i % hidden];
    if (op_.linear_before_reset) recurrent = term(r[i] * recurrent);
    const Interval n = activate(1, sum(kHiddenGate, i) + recurrent);
    const Interval z = activate(0, sum(kUpdateGate, i));
    // Also covers the form n + z·(h − n), whose roundings do not shrink with z.
    const double rounding =
        2 * model_.storage * (1 + z.magnitude()) * (n.magnitude() + h[i].magnitude());
    result[i] = model_.store(widen((Interval::point(1) - z) * n + z * h[i], rounding));
  }
  return result;
}

StateRanges CellEnclosure::lstm_step(Intervals sums, const Intervals& c, int64_t rows) const {
  const int64_t hidden = op_.hidden;
  const auto sum = [&](int64_t gate, int64_t at) -> Interval& {
    return sums[(at / hidden * 4 + gate) * hidden + at % hidden];
  };
  const auto finish_gate = [&](int64_t gate, const Intervals& cell) {
    for (int64_t at = 0; gate != kCellGate && !peepholes_.empty() && at < std::ssize(c); ++at) {
      sum(gate, at) = with_peephole(gate, at % hidden, sum(gate, at), cell[at]);
    }
    if (!operands_[kNormScale].empty()) normalise(sums, gate);
  };
  for (const int64_t gate : {kInputGate, kForgetGate, kCellGate}) finish_gate(gate, c);

  StateRanges after{Intervals(c.size()), Intervals(c.size()), Intervals(c.size())};
  for (int64_t at = 0; at < std::ssize(c); ++at) {
    const Interval i = activate(0, sum(kInputGate, at));
    const Interval f =
        op_.input_forget ? model_.store(Interval::point(1) - i) : activate(0, sum(kForgetGate, at));
    const Interval g = activate(1, sum(kCellGate, at));
    const Interval cell = model_.store(model_.store(f * c[at]) + model_.store(i * g));
    after.c[at] = op_.grids.cell.hold(clamp(cell, -op_.cell_clip, op_.cell_clip), 2);
    if (op_.readings.has(kClipStoredCell)) after.c[at] = clipped(after.c[at]);
    after.output_sum[at] = sum(kOutputGate, at);
  }

  const bool sees_old_cell = op_.readings.has(kOutputPeepholeSeesOldCell);
  finish_gate(kOutputGate, sees_old_cell ? c : after.c);
  for (int64_t at = 0; at < std::ssize(c); ++at) {
    if (sees_old_cell) after.output_sum[at] = sum(kOutputGate, at);
    after.h[at] = gated_cell(sum(kOutputGate, at), after.c[at]);
  }
  if (!operands_[kProjection].empty()) after.h = project(std::move(after.h), rows);
  for (Interval& h : after.h) h = op_.grids.output.store(h);
  return after;
}

void CellEnclosure::normalise(Intervals& sums, int64_t gate) const {
  const int64_t hidden = op_.hidden;
  const double step = op_.grids.gates.at(gate).step;
  // The result has 12 fraction bits, whatever the sum had.
  const Grid result = step == 0 ? Grid{} : Grid{0x1p-12, -8, 8};
  for (int64_t first = gate * hidden; first < std::ssize(sums); first += 4 * hidden) {
    Intervals row(sums.begin() + first, sums.begin() + first + hidden);
    standardise(row, model_, step);
    for (int64_t j = 0; j < hidden; ++j) {
      const int64_t at = gate * hidden + j;
      sums[first + j] =
          result.hold(term(row[j] * operands_[kNormScale][at]) + term(operands_[kNormBias][at]), 2);
    }
  }
}

Intervals CellEnclosure::project(Intervals products, int64_t rows) const {
  for (Interval& product : products) product = op_.grids.product.hold(product);
  Intervals h = times_projection_(
      through_int8(std::move(products), op_.hidden, op_.product_quantization, model_), rows);
  const Intervals& bias = operands_[kProjectionBias];
  const double bias_error = model_.sum_error(static_cast<double>(op_.hidden + kExtraTerms));
  for (size_t at = 0; at < h.size(); ++at) {
    const Interval addend = bias.empty() ? Interval{} : bias[at % bias.size()];
    h[at] = clamp(model_.store(h[at] + widen(addend, bias_error * addend.magnitude())),
                  -op_.projection_clip, op_.projection_clip);
  }
  return h;
}

Interval CellEnclosure::lstm_output(int64_t j, Interval output_sum, Interval c) const {
  if (!op_.readings.has(kOutputPeepholeSeesOldCell))
    output_sum = with_peephole(kOutputGate, j, output_sum, c);
  return op_.grids.output.store(gated_cell(output_sum, c));
}

Interval CellEnclosure::gated_cell(Interval output_sum, Interval c) const {
  if (op_.readings.has(kClipCellState)) c = clipped(c);
  return model_.store(activate(0, output_sum) * activations_[2].enclose(c, model_));
}

Interval CellEnclosure::term(Interval value) const {
  return widen(value, term_error_ * value.magnitude());
}

Interval CellEnclosure::with_peephole(int64_t gate, int64_t j, Interval sum, Interval c) const {
  if (gate == kOutputGate && op_.readings.has(kOutputPeepholeAfterClip)) sum = clipped(sum);
  const Interval peephole =
      peepholes_.empty() ? Interval{} : term(peepholes_[gate * op_.hidden + j] * c);
  return op_.grids.gates.at(gate).hold(sum + peephole);
}

Interval CellEnclosure::clipped(Interval value) const {
  if (std::isinf(op_.clip)) return value;
  // The limit is a float32, so narrower storage rounds it.
  const double slack = model_.storage > model_.accumulator ? model_.storage * op_.clip : 0;
  return widen(clamp(value, -op_.clip, op_.clip), slack);
}

Interval CellEnclosure::activate(size_t function, Interval sum) const {
  if (sum.magnitude() > model_.largest) return Interval::unbounded();
  return activations_[function].enclose(clipped(sum), model_);
}

}  // namespace opdiff

#include "reference_ops/ops/recurrent/float32/wide_step.h"

#include "reference_ops/numerics/simd/dispatch.h"

namespace opdiff {

struct WideStep::Unit {
  const WideStep& step;
  int64_t j;

  [[nodiscard]] int64_t row(int64_t gate) const { return gate * step.op_.hidden + j; }
  [[nodiscard]] Number bias(int64_t position) const {
    return {step.weights_.bias ? step.weights_.bias[position] : 0};
  }
  [[nodiscard]] Number dot(const float* weights, const float* values, int64_t count) const {
    const ProductKernels::Dot sum = step.kernels_.dot(weights, values, count);
    return Number{sum.high, sum.error} + Number{sum.low};
  }

  [[nodiscard]] Number input_sum(int64_t gate) const {
    const int64_t depth = step.op_.input;
    return dot(step.weights_.w + row(gate) * depth, step.x_, depth) + bias(row(gate));
  }
  [[nodiscard]] Number recurrent_sum(int64_t gate) const {
    const int64_t depth = step.op_.hidden;
    const float* weights = step.weights_.r + row(gate) * depth;
    Number sum = bias(step.op_.gate_rows() + row(gate));
    if (gate != kHiddenGate || step.reset_h_.empty()) return sum + dot(weights, step.h_, depth);
    for (int64_t k = 0; k < depth; ++k) sum = sum + Number{weights[k]} * step.reset_h_[k];
    return sum;
  }
  [[nodiscard]] Number peephole(int64_t gate) const { return {step.weights_.peepholes[row(gate)]}; }
  [[nodiscard]] Number old_h() const { return {step.h_[j]}; }
  [[nodiscard]] Number old_c() const { return {step.c_[j]}; }
};

WideStep::WideStep(const Recurrence& op, const DirectionWeights& weights,
                   const CellOptions& options, const float* x, const float* h, const float* c)
    : op_(op),
      weights_(weights),
      options_(options),
      kernels_(chosen_kernels<ProductKernels>()),
      x_(x),
      h_(h),
      c_(c) {}

CellResult<float> WideStep::unit(int64_t j) {
  const bool resets_first = op_.cell == Cell::kGru && !op_.linear_before_reset;
  for (int64_t k = std::ssize(reset_h_); resets_first && k < op_.hidden; ++k) {
    const Unit other{*this, k};
    reset_h_.push_back(reset_gate(other, options_) * other.old_h());
  }
  const Unit unit{*this, j};
  const CellResult<Number> state = op_.cell == Cell::kLstm  ? lstm_cell(unit, options_)
                                   : op_.cell == Cell::kGru ? gru_cell(unit, options_)
                                                            : rnn_cell(unit, options_);
  const auto decide = [](const Number& x) {
    const auto low = static_cast<float>(x.middle + 0 - x.reach());
    const auto high = static_cast<float>(x.middle + 0 + x.reach());
    return low == high && std::signbit(low) == std::signbit(high) ? low : NAN;
  };
  return {decide(state.h), decide(state.c)};
}

}  // namespace opdiff

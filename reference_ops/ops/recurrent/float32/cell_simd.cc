#include <cfloat>

#include "reference_ops/numerics/simd/lanes.h"
#include "reference_ops/ops/recurrent/float32/ball.h"
#include "reference_ops/ops/recurrent/float32/cell_kernels.h"

namespace opdiff {
namespace {

using namespace simd;

// 1 / n! + x / (n + 2)! + x² / (n + 4)! ..., up to 13!. The even and the odd terms of a series are
// summed apart, as one long chain would leave the processor waiting.
template <int kFirst>
Doubles every_second_term(Doubles x) {
  constexpr double kCoefficient = [] {
    double factorial = 1;
    for (int n = 2; n <= kFirst; ++n) factorial *= n;
    return 1 / factorial;
  }();
  if constexpr (kFirst >= 12) {
    return all(kCoefficient);
  } else {
    return kCoefficient + x * every_second_term<kFirst + 2>(x);
  }
}

struct VectorMath {
  using Number = Doubles;
  static constexpr double kEpsilon = DBL_EPSILON;
  // exp and expm1 are within 4 epsilon. tanh at most doubles that, and rounds twice more.
  static constexpr double kFunctionError = 12 * DBL_EPSILON;

  static Doubles magnitude(Doubles x) { return simd::magnitude(x); }
  static Doubles exp(Doubles x) { return exp_minus(x, 0); }
  static Doubles expm1(Doubles x) { return exp_minus(x, 1); }

  // For |x| up to 400. With x = k · ln 2 + r and |r| < 0.35, the series is cut at 2^-56 · |r|.
  static Doubles exp_minus(Doubles x, double subtrahend) {
    constexpr double kRounder = 0x1.8p52;
    constexpr double kLn2High = 0x1.62e42feep-1;  // short, so that k times it is exact
    constexpr double kLn2Low = 0x1.a39ef35793c76p-33;
    const Doubles shifted = x * 0x1.71547652b82fep0 + kRounder;
    const Doubles k = shifted - kRounder;
    const Doubles r = (x - k * kLn2High) - k * kLn2Low;
    const auto power = Doubles(((Longs(shifted) + 1023) & 2047) << 52);
    const Doubles square = r * r;
    const Doubles tail = every_second_term<2>(square) + r * every_second_term<3>(square);
    return power * (r + square * tail) + (power - subtrahend);
  }
};

using Balls = Ball<VectorMath>;

// One vector of a row's units, from `first` on.
struct Units {
  const CellRow& row;
  int64_t first;

  [[nodiscard]] int64_t place(int64_t gate) const { return gate * row.units + first; }
  static Balls sum(const RowSums& sums, int64_t at, const float* bias) {
    return Balls{load(sums.middles + at), sums.error * load(sums.norms + at)} + Balls{load(bias)};
  }

  [[nodiscard]] Balls input_sum(int64_t gate) const {
    return sum(row.from_x, place(gate), row.input_bias + place(gate));
  }
  [[nodiscard]] Balls recurrent_sum(int64_t gate) const {
    const float* bias = row.recurrent_bias + place(gate);
    return gate == kHiddenGate && row.from_reset_h.middles ? sum(row.from_reset_h, first, bias)
                                                           : sum(row.from_h, place(gate), bias);
  }
  [[nodiscard]] Balls peephole(int64_t gate) const { return {load(row.peepholes + place(gate))}; }
  [[nodiscard]] Balls old_h() const { return {load(row.h + first)}; }
  [[nodiscard]] Balls old_c() const { return {load(row.c + first)}; }
};

template <auto kCell>
[[gnu::flatten]] bool step_row(const CellRow& row) {
  Undecided undecided;
  for (int64_t first = 0; first < row.units; first += kLanes) {
    const CellResult<Balls> state = kCell(Units{row, first}, row.options);
    store(row.new_h + first, undecided.note(decide(state.h.middle, state.h.reach())));
    store(row.new_c + first, undecided.note(decide(state.c.middle, state.c.reach())));
  }
  return undecided.any();
}

[[gnu::flatten]] void reset_row(const CellRow& row, double* middles, double* radii) {
  for (int64_t first = 0; first < row.units; first += kLanes) {
    const Units units{row, first};
    const Balls product = reset_gate(units, row.options) * units.old_h();
    store(middles + first, product.middle);
    store(radii + first, product.radius);
  }
}

}  // namespace

template <int>
CellKernels CellKernels::with_lanes() {
  return {step_row<&rnn_cell<Units>>, step_row<&gru_cell<Units>>, step_row<&lstm_cell<Units>>,
          reset_row};
}
template CellKernels CellKernels::with_lanes<kLanes>();

}  // namespace opdiff

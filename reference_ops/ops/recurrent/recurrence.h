#pragma once

#include <array>

#include "reference_ops/numerics/grid.h"
#include "reference_ops/ops/recurrent/activation.h"
#include "reference_ops/ops/recurrent/gates.h"
#include "reference_ops/ops/recurrent/hybrid.h"
#include "reference_ops/schema/operator.h"

namespace opdiff {

enum class Cell { kRnn, kGru, kLstm };

enum RecurrentInput : size_t { kX, kW, kR, kB, kSequenceLens, kInitialH, kInitialC, kP };
// Only TFLite has these operands. Their shapes are [width, hidden], [width], and twice [gates,
// hidden].
constexpr size_t kProjection = kP + 1;
constexpr size_t kProjectionBias = kP + 2;
constexpr size_t kNormScale = kP + 3;
constexpr size_t kNormBias = kP + 4;
// A node's real operands as ranges, by slot; empty where left out.
using RecurrentOperands = std::array<Intervals, kNormBias + 1>;

std::optional<Cell> cell_of(std::string_view op_type);
int64_t gate_count(Cell cell);
Strings default_activations(Cell cell);  // of one direction
// The inputs of LSTM. GRU and RNN have those before initial_c.
std::span<const InputRule> recurrent_inputs();
std::string_view recurrent_input_name(size_t slot);

// Where an integer LSTM rounds and saturates.
struct LstmGrids {
  std::array<Grid, 4> gates{};
  Grid cell{};
  Grid product{};  // o · tanh(c), on its way to the projection
  Grid output{};
};

// A checked RNN, GRU or LSTM node: its sizes and attributes.
struct Recurrence {
  Recurrence() = default;
  explicit Recurrence(const Invocation& call);

  Cell cell = Cell::kLstm;
  ElementType type = ElementType::kFloat32;
  int64_t steps = 0;
  int64_t batch = 0;
  int64_t input = 0;
  int64_t hidden = 0;
  int64_t width = 0;  // of h: `hidden`, unless a projection changes it
  int64_t directions = 1;
  bool reverse = false;  // of a single direction
  bool batch_first = false;
  bool input_forget = false;
  bool linear_before_reset = false;
  double clip = HUGE_VAL;
  Ints lengths;
  std::vector<std::array<Activation, 3>> activations;  // per direction
  Readings readings;

  // TFLite only.
  double cell_clip = HUGE_VAL;
  double projection_clip = HUGE_VAL;
  RowQuantization state_quantization = RowQuantization::kNone;
  RowQuantization product_quantization = RowQuantization::kNone;
  LstmGrids grids{};
  bool keeps_state = false;  // Y_h is then h as a later step reads it

  [[nodiscard]] int64_t gate_rows() const { return gate_count(cell) * hidden; }
  [[nodiscard]] bool runs_backwards(int64_t direction) const;
  [[nodiscard]] Shape y_shape() const;
  [[nodiscard]] Shape state_shape() const;

  // Row numbers: of X, whose rows have `input` elements; of Y and states, which have `hidden`.
  [[nodiscard]] int64_t x_row(int64_t t, int64_t n) const {
    return batch_first ? n * steps + t : t * batch + n;
  }
  [[nodiscard]] int64_t y_row(int64_t t, int64_t d, int64_t n) const {
    return batch_first ? (n * steps + t) * directions + d : (t * directions + d) * batch + n;
  }
  [[nodiscard]] int64_t state_row(int64_t d, int64_t n) const {
    return batch_first ? n * directions + d : d * batch + n;
  }
};

}  // namespace opdiff

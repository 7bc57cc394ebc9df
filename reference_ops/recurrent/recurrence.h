#pragma once

#include <array>

#include "reference_ops/operator.h"
#include "reference_ops/recurrent/activation.h"

namespace opdiff {

enum class Cell { kRnn, kGru, kLstm };

// Input slots, and the blocks of W, R and B.
enum RecurrentInput : size_t { kX, kW, kR, kB, kSequenceLens, kInitialH, kInitialC, kP };
enum LstmGate : int64_t { kInputGate, kOutputGate, kForgetGate, kCellGate };
enum GruGate : int64_t { kUpdateGate, kResetGate, kHiddenGate };

std::optional<Cell> cell_of(std::string_view op_type);
int64_t gate_count(Cell cell);
Strings default_activations(Cell cell);  // of one direction
std::string_view recurrent_input_name(size_t slot);

// A checked RNN, GRU or LSTM node: its sizes and attributes.
struct Recurrence {
  explicit Recurrence(const Invocation& call);

  Cell cell;
  ElementType type;
  int64_t steps = 0;
  int64_t batch = 0;
  int64_t input = 0;
  int64_t hidden = 0;
  int64_t directions = 1;
  bool reverse = false;  // of a single direction
  bool batch_first = false;
  bool input_forget = false;
  bool linear_before_reset = false;
  double clip = 0;  // infinite if absent
  Ints lengths;
  std::vector<std::array<Activation, 3>> activations;  // per direction
  Readings readings;

  [[nodiscard]] int64_t gate_rows() const { return gate_count(cell) * hidden; }
  [[nodiscard]] bool runs_backwards(int64_t direction) const {
    return (reverse || direction == 1) && !readings.has(Reading::kReverseRunsForward);
  }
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

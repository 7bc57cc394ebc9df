#pragma once

#include <array>

#include "reference_ops/schema/operator.h"

namespace opdiff::tfl {

inline const std::vector<std::string_view> kLstmOps{"tfl.UNIDIRECTIONAL_SEQUENCE_LSTM",
                                                    "tfl.BIDIRECTIONAL_SEQUENCE_LSTM", "tfl.LSTM"};

// The gates in TFLite's order.
enum Gate : size_t { kI, kF, kG, kO };
inline constexpr std::array<Gate, 4> kGates{kI, kF, kG, kO};

// The input slots of one direction. An operand that the operator cannot have is kNoSlot.
struct LstmSlots {
  static constexpr size_t kNoSlot = SIZE_MAX;
  using PerGate = std::array<size_t, 4>;
  static constexpr PerGate kNoSlots{kNoSlot, kNoSlot, kNoSlot, kNoSlot};

  PerGate weights;
  PerGate recurrent;
  PerGate peepholes;
  PerGate biases;
  size_t projection;
  size_t projection_bias;
  size_t h = 18;
  size_t c = 19;
  PerGate norms{20, 21, 22, 23};
  size_t x = 0;
  size_t auxiliary = kNoSlot;
  PerGate auxiliary_weights = kNoSlots;

  // The slots of each direction, with the forward one first. There are none for another operator,
  // nor for the BASIC kernel, whose operands are of another kind.
  static std::vector<LstmSlots> of(const Node& node);
};

bool is_basic_lstm(const Node& node);

// One direction of an LSTM operator, checked.
struct LstmLayer {
  enum class Arithmetic { kFloat, kHybrid, kInt8, kInt16 };

  LstmLayer(const Invocation& invocation, const LstmSlots& where, bool runs_backwards);

  const Invocation& call;
  LstmSlots slots;
  bool backwards;
  Arithmetic arithmetic = Arithmetic::kFloat;
  bool time_major = false;
  bool diagonal = false;
  int64_t steps = 1;
  int64_t batch = 0;
  int64_t input = 0;
  int64_t auxiliary = 0;  // its features; 0 without auxiliary weights
  int64_t cells = 0;
  int64_t width = 0;    // of h
  float cell_clip = 0;  // 0: none
  float projection_clip = 0;

  [[nodiscard]] bool has(size_t slot) const { return call.optional_input(slot) != nullptr; }
  [[nodiscard]] const Tensor& operand(size_t slot) const { return *call.inputs.at(slot); }
  [[nodiscard]] bool is_coupled() const { return !has(slots.weights[kI]); }  // CIFG: i = 1 − f
  [[nodiscard]] bool has_peepholes() const { return has(slots.peepholes[kO]); }
  [[nodiscard]] bool has_norm() const { return has(slots.norms[kF]); }
  [[nodiscard]] bool is_integer() const { return arithmetic >= Arithmetic::kInt8; }
  [[nodiscard]] Shape output_shape() const;
  // Whether this is the 8x8->8 kernel, which rounds W·x and R·h to int8 before it adds them.
  [[nodiscard]] bool has_narrow_products() const;
  // The tensor among the node's intermediates: one for each gate's sum, then o · tanh(c). With
  // narrow products there are three for each gate instead: its sum, W·x and R·h.
  [[nodiscard]] const std::string& intermediate(size_t k) const;
};

}  // namespace opdiff::tfl

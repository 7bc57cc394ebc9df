#pragma once

#include "harness/fix/rewrites/editor.h"
#include "reference_ops/ops/recurrent/recurrence.h"
#include "reference_ops/ops/recurrent/tflite/lstm_layer.h"

// The steps of a recurrent layer as primitives.
namespace opdiff {

// The names of one gate's operands. Those that it lacks are empty.
struct GateOperands {
  std::string w;
  std::string r;
  std::string w_bias;
  std::string r_bias;
  std::string peephole{};
};

// One direction, in the terms of either format. The gates are in ONNX's order.
class StepWriter {
 public:
  StepWriter(GraphEditor& editor, const Recurrence& op, int64_t direction,
             std::vector<GateOperands> gates)
      : editor_(editor), op_(op), functions_(op.activations[direction]), gates_(std::move(gates)) {}

  // Adds the nodes that take `h` and `c` one step on.
  void step(const std::string& x);

  // x · Wᵀ + bias
  std::string linear(const std::string& x, const std::string& weights, const std::string& bias);
  std::string plus(const std::string& a, const std::string& b) {
    return editor_.apply("Add", {a, b});
  }
  std::string times(const std::string& a, const std::string& b) {
    return editor_.apply("Mul", {a, b});
  }
  std::string complement(const std::string& x) { return editor_.apply("Sub", {number(1), x}); }
  std::string clamped(const std::string& x, double low, double high);
  std::string number(double value);

  std::string h;
  std::string c;

 private:
  std::string sum(int64_t gate);
  void lstm_step();
  std::string activated(size_t function, const std::string& x);
  std::string applied(const Activation& function, const std::string& x);

  GraphEditor& editor_;
  const Recurrence& op_;
  std::array<Activation, 3> functions_;
  std::vector<GateOperands> gates_;
  std::map<double, std::string> numbers_;
  std::string x_;
};

// The edited node's weights and biases for one direction, as constants of each gate.
std::vector<GateOperands> onnx_gates(GraphEditor& editor, const Recurrence& op, int64_t direction);
// Each step's [batch, input].
Strings step_inputs(GraphEditor& editor, const Recurrence& op);

void unroll_integer_lstm(GraphEditor& editor, const tfl::LstmLayer& layer);

}  // namespace opdiff

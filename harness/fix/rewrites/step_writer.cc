#include "harness/fix/rewrites/step_writer.h"

#include <algorithm>

#include "reference_ops/core/gather.h"

namespace opdiff {

void StepWriter::step(const std::string& x) {
  x_ = x;
  if (op_.cell == Cell::kLstm) return lstm_step();
  if (op_.cell == Cell::kRnn) {
    h = activated(0, sum(0));
    return;
  }
  const std::string z = activated(0, sum(kUpdateGate));
  const std::string r = activated(0, sum(kResetGate));
  const GateOperands& own = gates_[kHiddenGate];
  const std::string recurrent = op_.linear_before_reset ? times(r, linear(h, own.r, own.r_bias))
                                                        : linear(times(r, h), own.r, own.r_bias);
  const std::string n = activated(1, plus(linear(x, own.w, own.w_bias), recurrent));
  h = plus(times(complement(z), n), times(z, h));
}

std::string StepWriter::linear(const std::string& x, const std::string& weights,
                               const std::string& bias) {
  if (editor_.is_onnx()) return editor_.add("Gemm", {x, weights, bias}, {{"transB", int64_t{1}}});
  // With quantised weights, this quantises each row of x as a hybrid LSTM does.
  Attributes attributes;
  if (op_.product_quantization == RowQuantization::kAsymmetric)
    attributes["asymmetric_quantize_inputs"] = int64_t{1};
  return editor_.add("FULLY_CONNECTED", {x, weights, bias}, std::move(attributes));
}

std::string StepWriter::clamped(const std::string& x, double low, double high) {
  const std::string raised = std::isinf(low) ? x : editor_.apply("Max", {x, number(low)});
  return std::isinf(high) ? raised : editor_.apply("Min", {raised, number(high)});
}

std::string StepWriter::number(double value) {
  if (!numbers_.contains(value)) numbers_[value] = editor_.number(value, editor_.node().inputs[0]);
  return numbers_[value];
}

std::string StepWriter::sum(int64_t gate) {
  const GateOperands& own = gates_[gate];
  const std::string from_x = linear(x_, own.w, own.w_bias);
  const std::string total = plus(from_x, linear(h, own.r, own.r_bias));
  return own.peephole.empty() ? total : plus(total, times(c, own.peephole));
}

void StepWriter::lstm_step() {
  // TFLite's coupled layer has a forget gate, and ONNX's an input gate.
  const bool lacks_input_gate = gates_[kInputGate].w.empty();
  const std::string first = activated(0, sum(lacks_input_gate ? kForgetGate : kInputGate));
  const std::string second = op_.input_forget ? complement(first) : activated(0, sum(kForgetGate));
  const std::string added = times(lacks_input_gate ? second : first, activated(1, sum(kCellGate)));
  c = clamped(plus(times(lacks_input_gate ? first : second, c), added), -op_.cell_clip,
              op_.cell_clip);
  const std::string o = activated(0, sum(kOutputGate));
  h = times(o, applied(functions_[2], c));
}

std::string StepWriter::activated(size_t function, const std::string& x) {
  return applied(functions_.at(function), clamped(x, -op_.clip, op_.clip));
}

std::string StepWriter::applied(const Activation& function, const std::string& x) {
  using enum ActivationKind;
  if (function.kind == kAffine)
    return plus(times(x, number(function.alpha)), number(function.beta));
  if (function.kind == kScaledTanh)
    return times(editor_.apply("Tanh", {times(x, number(function.beta))}), number(function.alpha));
  if (function.kind == kClamp) return clamped(x, function.alpha, function.beta);
  const ActivationInfo& known =
      *std::ranges::find(all_activations(), function.kind, &ActivationInfo::kind);
  if (known.parameters == 0) return editor_.apply(known.name, {x});
  Attributes attributes{{"alpha", static_cast<float>(function.alpha)}};
  if (known.parameters == 2) attributes["beta"] = static_cast<float>(function.beta);
  return editor_.add(known.name, {x}, attributes);
}

Strings step_inputs(GraphEditor& editor, const Recurrence& op) {
  constexpr int64_t kMostUnrolledSteps = 1000;
  OPDIFF_REQUIRE(editor.has_fixed_length(editor.node().inputs[0], op.batch_first ? 1 : 0), "{}",
                 kNeedsFixedLengths);
  OPDIFF_REQUIRE(op.steps > 0 && op.steps <= kMostUnrolledSteps && op.batch > 0 && op.input > 0,
                 "it has {} steps, and the limit is {}", op.steps, kMostUnrolledSteps);
  Strings rows = editor.split(editor.node().inputs[0], op.batch_first ? 1 : 0, Ints(op.steps, 1));
  for (std::string& row : rows) row = editor.reshape(row, {-1, op.input});
  return rows;
}

std::vector<GateOperands> onnx_gates(GraphEditor& editor, const Recurrence& op, int64_t direction) {
  const Node& node = editor.node();
  const auto block = [&](size_t slot, int64_t index, const Shape& shape) {
    if (!node.has_input(slot)) return editor.constant(Tensor(op.type, shape));
    const Tensor& all = editor.fixed(node.inputs[slot]);
    const int64_t size = element_count(shape);
    return editor.constant(
        gather_strided(all, {size}, direction * all.size() / op.directions + index * size, {1})
            .reshaped(shape));
  };
  std::vector<GateOperands> gates(gate_count(op.cell));
  for (int64_t gate = 0; gate < std::ssize(gates); ++gate) {
    if (op.input_forget && gate == kForgetGate) continue;
    gates[gate] = {block(kW, gate, {op.hidden, op.input}), block(kR, gate, {op.hidden, op.hidden}),
                   block(kB, gate, {op.hidden}), block(kB, std::ssize(gates) + gate, {op.hidden}),
                   node.has_input(kP) && gate != kCellGate ? block(kP, gate, {op.hidden}) : ""};
  }
  return gates;
}

}  // namespace opdiff

// A recurrent layer as primitives, one step after the other.

#include <algorithm>

#include "harness/fix/rewrites/rewrite.h"
#include "reference_ops/core/gather.h"
#include "reference_ops/ops/recurrent/recurrence.h"
#include "reference_ops/ops/recurrent/tflite/real_lstm.h"

namespace opdiff {
namespace {

constexpr int64_t kMostUnrolledSteps = 1000;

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

  void step(const std::string& x) {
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

  // x · Wᵀ + bias
  std::string linear(const std::string& x, const std::string& weights, const std::string& bias) {
    return editor_.is_onnx() ? editor_.add("Gemm", {x, weights, bias}, {{"transB", int64_t{1}}})
                             : editor_.add("FULLY_CONNECTED", {x, weights, bias});
  }
  std::string plus(const std::string& a, const std::string& b) {
    return editor_.apply("Add", {a, b});
  }
  std::string times(const std::string& a, const std::string& b) {
    return editor_.apply("Mul", {a, b});
  }
  std::string complement(const std::string& x) { return editor_.apply("Sub", {number(1), x}); }
  std::string clamped(const std::string& x, double low, double high) {
    const std::string raised = std::isinf(low) ? x : editor_.apply("Max", {x, number(low)});
    return std::isinf(high) ? raised : editor_.apply("Min", {raised, number(high)});
  }
  std::string number(double value) {
    if (!numbers_.contains(value))
      numbers_[value] = editor_.number(value, editor_.node().inputs[0]);
    return numbers_[value];
  }

  std::string h;
  std::string c;

 private:
  std::string sum(int64_t gate) {
    const GateOperands& own = gates_[gate];
    const std::string from_x = linear(x_, own.w, own.w_bias);
    const std::string total = plus(from_x, linear(h, own.r, own.r_bias));
    return own.peephole.empty() ? total : plus(total, times(c, own.peephole));
  }

  void lstm_step() {
    // TFLite's coupled layer has a forget gate, and ONNX's an input gate.
    const bool lacks_input_gate = gates_[kInputGate].w.empty();
    const std::string first = activated(0, sum(lacks_input_gate ? kForgetGate : kInputGate));
    const std::string second =
        op_.input_forget ? complement(first) : activated(0, sum(kForgetGate));
    const std::string added =
        times(lacks_input_gate ? second : first, activated(1, sum(kCellGate)));
    c = clamped(plus(times(lacks_input_gate ? first : second, c), added), -op_.cell_clip,
                op_.cell_clip);
    const std::string o = activated(0, sum(kOutputGate));
    h = times(o, applied(functions_[2], c));
  }

  std::string activated(size_t function, const std::string& x) {
    return applied(functions_.at(function), clamped(x, -op_.clip, op_.clip));
  }

  std::string applied(const Activation& function, const std::string& x) {
    using enum ActivationKind;
    if (function.kind == kAffine)
      return plus(times(x, number(function.alpha)), number(function.beta));
    if (function.kind == kScaledTanh)
      return times(editor_.apply("Tanh", {times(x, number(function.beta))}),
                   number(function.alpha));
    if (function.kind == kClamp) return clamped(x, function.alpha, function.beta);
    const ActivationInfo& known =
        *std::ranges::find(all_activations(), function.kind, &ActivationInfo::kind);
    if (known.parameters == 0) return editor_.apply(known.name, {x});
    Attributes attributes{{"alpha", static_cast<float>(function.alpha)}};
    if (known.parameters == 2) attributes["beta"] = static_cast<float>(function.beta);
    return editor_.add(known.name, {x}, attributes);
  }

  GraphEditor& editor_;
  const Recurrence& op_;
  std::array<Activation, 3> functions_;
  std::vector<GateOperands> gates_;
  std::map<double, std::string> numbers_;
  std::string x_;
};

// Each step's [batch, input].
Strings step_inputs(GraphEditor& editor, const Recurrence& op) {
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

// Y, Y_h and Y_c of one direction, each with an axis of length 1 for it.
Strings unroll_direction(GraphEditor& editor, const Recurrence& op, int64_t direction,
                         const Strings& rows) {
  const Node& node = editor.node();
  StepWriter cell(editor, op, direction, onnx_gates(editor, op, direction));
  const auto initial = [&](size_t slot) {
    // Zeros, for whatever batch comes.
    if (!node.has_input(slot))
      return cell.linear(rows[0], editor.constant(Tensor(op.type, {op.hidden, op.input})),
                         editor.constant(Tensor(op.type, {op.hidden})));
    return editor.reshape(
        op.directions == 1 ? node.inputs[slot]
                           : editor.gather(node.inputs[slot], op.batch_first ? 1 : 0, {direction}),
        {-1, op.hidden});
  };
  cell.h = initial(kInitialH);
  cell.c = op.cell == Cell::kLstm ? initial(kInitialC) : "";
  const std::string lengths =
      node.has_input(kSequenceLens)
          ? editor.reshape(editor.add("Cast", {node.inputs[kSequenceLens]},
                                      {{"to", static_cast<int64_t>(op.type)}}),
                           {-1, 1})
          : "";
  // Times 1 in the rows that have step t, and times 0 in the others.
  const auto mask = [&](int64_t t) {
    return cell.clamped(editor.apply("Sub", {lengths, cell.number(static_cast<double>(t))}), 0, 1);
  };
  Strings sequence(op.steps);
  for (int64_t k = 0; k < op.steps; ++k) {
    const int64_t t = op.runs_backwards(direction) ? op.steps - 1 - k : k;
    const Strings before{cell.h, cell.c};
    cell.step(rows[t]);
    std::string y = cell.h;
    if (!lengths.empty()) {
      const std::string active = mask(t);
      const std::string idle = cell.complement(active);
      y = cell.times(cell.h, active);
      cell.h = cell.plus(y, cell.times(before[0], idle));
      if (!cell.c.empty())
        cell.c = cell.plus(cell.times(cell.c, active), cell.times(before[1], idle));
    }
    sequence[t] =
        editor.reshape(y, op.batch_first ? Shape{-1, 1, 1, op.hidden} : Shape{1, 1, -1, op.hidden});
  }
  Strings results{editor.concat(sequence, op.batch_first ? 1 : 0)};
  for (const std::string& state : {cell.h, cell.c}) {
    if (!state.empty())
      results.push_back(
          editor.reshape(lengths.empty() ? state : cell.times(state, mask(0)),
                         op.batch_first ? Shape{-1, 1, op.hidden} : Shape{1, -1, op.hidden}));
  }
  return results;
}

void unroll_onnx(GraphEditor& editor) {
  const Node& node = editor.node();
  const Recurrence op(editor.invocation(node));
  OPDIFF_REQUIRE(editor.graph().opset >= 8, "that needs opset 8");
  OPDIFF_REQUIRE(!node.has_input(kSequenceLens) || op.steps <= 256 || info(op.type).bits >= 32,
                 "{} cannot count its steps", name_of(op.type));
  const Strings rows = step_inputs(editor, op);
  std::array<Strings, 3> parts;
  for (int64_t direction = 0; direction < op.directions; ++direction) {
    const Strings results = unroll_direction(editor, op, direction, rows);
    for (size_t slot = 0; slot < results.size(); ++slot) parts.at(slot).push_back(results[slot]);
  }
  for (size_t slot = 0; slot < parts.size(); ++slot) {
    if (node.has_output(slot))
      editor.give(node.outputs[slot],
                  editor.concat(parts.at(slot), (slot == 0 ? 1 : 0) + (op.batch_first ? 1 : 0)));
  }
}

void unroll_tflite(GraphEditor& editor) {
  using namespace tfl;
  const Node& node = editor.node();
  const Invocation call = editor.invocation(node);
  const LstmLayer layer(call, LstmSlots::of(node).at(0), false);
  const LstmSlots& slots = layer.slots;
  OPDIFF_REQUIRE(layer.arithmetic == LstmLayer::Arithmetic::kFloat,
                 "it is quantised, and primitives would round in other places");
  OPDIFF_REQUIRE(!layer.has_norm() && !layer.diagonal, "it has layer norm or diagonal weights");
  const auto name = [&](size_t slot) { return layer.has(slot) ? node.inputs[slot] : ""; };
  std::vector<GateOperands> gates;
  for (const Gate gate : {kI, kO, kF, kG})
    gates.push_back({name(slots.weights.at(gate)), name(slots.recurrent.at(gate)),
                     name(slots.biases.at(gate)), "", name(slots.peepholes.at(gate))});
  Recurrence op = recurrence_of(layer);
  for (Activation& function : op.activations[0]) {
    if (function.kind == ActivationKind::kRelu) function = {ActivationKind::kClamp, 0, HUGE_VAL};
  }
  StepWriter cell(editor, op, 0, gates);
  cell.h = name(slots.h);
  cell.c = name(slots.c);
  OPDIFF_REQUIRE(editor.shape(cell.h) == (Shape{op.batch, op.width}) &&
                     editor.shape(cell.c) == (Shape{op.batch, op.hidden}),
                 "its states are not matrices");
  Strings sequence;
  for (const std::string& row : step_inputs(editor, op)) {
    cell.step(row);
    if (layer.has(slots.projection))
      cell.h =
          cell.clamped(cell.linear(cell.h, name(slots.projection), name(slots.projection_bias)),
                       -op.projection_clip, op.projection_clip);
    sequence.push_back(editor.reshape(
        cell.h, op.batch_first ? Shape{op.batch, 1, op.width} : Shape{1, op.batch, op.width}));
  }
  editor.give(node.outputs[0], editor.concat(sequence, op.batch_first ? 1 : 0));
  editor.give(node.outputs[1], cell.h);
  editor.give(node.outputs[2], cell.c);
}

}  // namespace

Rewrites unrolling_rewrites() {
  return {
      {"unrolled into primitives", {"LSTM", "GRU", "RNN"}, 50, unroll_onnx, true},
      {"unrolled into primitives", {"tfl.UNIDIRECTIONAL_SEQUENCE_LSTM"}, 50, unroll_tflite, true}};
}

}  // namespace opdiff

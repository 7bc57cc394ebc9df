// A recurrent layer as primitives, one step after the other.

#include <algorithm>

#include "harness/fix/rewrites/rewrite.h"
#include "harness/fix/rewrites/step_writer.h"
#include "reference_ops/ops/quantize/affine.h"
#include "reference_ops/ops/recurrent/tflite/real_lstm.h"

namespace opdiff {
namespace {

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
  OPDIFF_REQUIRE(!layer.has_norm() && !layer.diagonal, "it has layer norm or diagonal weights");
  OPDIFF_REQUIRE(layer.operand(slots.h).shape() == (Shape{layer.batch, layer.width}) &&
                     layer.operand(slots.c).shape() == (Shape{layer.batch, layer.cells}),
                 "its states are not matrices");
  if (layer.is_integer()) return unroll_integer_lstm(editor, layer);
  const auto name = [&](size_t slot) { return layer.has(slot) ? node.inputs[slot] : ""; };
  // A hybrid layer has quantised peepholes, which MUL does not take.
  const auto peephole = [&](size_t slot) {
    if (!layer.has(slot) || layer.operand(slot).type_info().is_float()) return name(slot);
    std::vector<double> reals = editor.fixed(name(slot)).reals();
    for (double& real : reals) real = Affine::of_input(call, slot).real(real);
    return editor.constant(Tensor::from_reals(ElementType::kFloat32, {layer.cells}, reals));
  };
  std::vector<GateOperands> gates;
  for (const Gate gate : {kI, kO, kF, kG})
    gates.push_back({name(slots.weights.at(gate)), name(slots.recurrent.at(gate)),
                     name(slots.biases.at(gate)), "", peephole(slots.peepholes.at(gate))});
  Recurrence op = recurrence_of(layer);
  for (Activation& function : op.activations[0]) {
    if (function.kind == ActivationKind::kRelu) function = {ActivationKind::kClamp, 0, HUGE_VAL};
  }
  StepWriter cell(editor, op, 0, gates);
  cell.h = name(slots.h);
  cell.c = name(slots.c);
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

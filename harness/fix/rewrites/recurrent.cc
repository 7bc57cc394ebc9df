// Other forms of a recurrent layer that is still one.

#include <algorithm>

#include "harness/fix/rewrites/rewrite.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/core/gather.h"
#include "reference_ops/ops/recurrent/recurrence.h"
#include "reference_ops/ops/recurrent/tflite/lstm_layer.h"

namespace opdiff {
namespace {

const Ints kSwapFirstTwo{1, 0, 2};

// The node with other inputs and attributes, under new names: Y, Y_h and (for an LSTM) Y_c.
Strings add_layer(GraphEditor& editor, const Node& node) {
  return editor.add_many(node.op_type, node.inputs, node.attributes,
                         node.op_type == "LSTM" ? 3 : 2);
}

void as_layout_0(GraphEditor& editor) {
  Node node = editor.node();
  OPDIFF_REQUIRE(node.get<int64_t>("layout", 0) == 1, "it has layout 0");
  node.attributes.erase("layout");
  for (const size_t slot : {kX, kInitialH, kInitialC}) {
    if (node.has_input(slot))
      node.inputs[slot] = editor.transpose(node.inputs[slot], kSwapFirstTwo);
  }
  const Strings results = add_layer(editor, node);
  for (size_t slot = 0; slot < results.size(); ++slot) {
    if (node.has_output(slot))
      editor.give(node.outputs[slot],
                  editor.transpose(results[slot], slot == 0 ? Ints{2, 0, 1, 3} : kSwapFirstTwo));
  }
}

// One direction's part of an operand.
std::string direction_part(GraphEditor& editor, const std::string& name, int64_t direction) {
  if (editor.shape(name)[0] == 1) return name;
  return editor.graph().constants.contains(name)
             ? editor.constant(gather_along(editor.value(name), 0, {direction}))
             : editor.gather(name, 0, {direction});
}

void keep_activations_of(Node& node, const Recurrence& op, int64_t direction) {
  if (!node.attributes.contains("activations")) return;
  Strings names;
  Floats alphas;
  Floats betas;
  for (size_t k = 0; k < default_activations(op.cell).size(); ++k) {
    const Activation& own = op.activations[direction].at(k);
    const ActivationInfo& function =
        *std::ranges::find(all_activations(), own.kind, &ActivationInfo::kind);
    names.emplace_back(function.name);
    if (function.parameters >= 1) alphas.push_back(static_cast<float>(own.alpha));
    if (function.parameters == 2) betas.push_back(static_cast<float>(own.beta));
  }
  node.attributes["activations"] = names;
  for (const auto& [key, values] :
       {std::pair{"activation_alpha", alphas}, {"activation_beta", betas}}) {
    node.attributes.erase(key);
    if (!values.empty()) node.attributes[key] = values;
  }
}

std::string backwards_in_time(GraphEditor& editor, const std::string& sequence) {
  const Node& node = editor.node();
  if (node.has_input(kSequenceLens)) {
    const Shape shape = editor.shape(sequence);
    const std::string lengths = editor.add("Cast", {node.inputs[kSequenceLens]},
                                           {{"to", static_cast<int64_t>(ElementType::kInt64)}});
    // Y has its one direction between time and batch.
    const std::string flat =
        shape.size() == 4 ? editor.reshape(sequence, {0, -1, shape[3]}) : sequence;
    const std::string reversed =
        editor.add("ReverseSequence", {flat, lengths},
                   {{"time_axis", int64_t{0}}, {"batch_axis", int64_t{1}}});
    return shape.size() == 4 ? editor.reshape(reversed, {0, 1, -1, shape[3]}) : reversed;
  }
  return editor.reverse(sequence);
}

void as_forward_layers(GraphEditor& editor) {
  const Node& old = editor.node();
  const Recurrence op(editor.invocation(old));
  OPDIFF_REQUIRE(op.reverse || op.directions == 2, "it runs forward");
  OPDIFF_REQUIRE(!op.batch_first, "it has layout 1");
  std::array<Strings, 3> parts;
  for (int64_t direction = 0; direction < op.directions; ++direction) {
    Node node = old;
    node.attributes.erase("direction");
    keep_activations_of(node, op, direction);
    for (const size_t slot : {kW, kR, kB, kInitialH, kInitialC, kP}) {
      if (node.has_input(slot))
        node.inputs[slot] = direction_part(editor, node.inputs[slot], direction);
    }
    if (op.runs_backwards(direction)) node.inputs[kX] = backwards_in_time(editor, node.inputs[kX]);
    Strings results = add_layer(editor, node);
    if (op.runs_backwards(direction)) results[0] = backwards_in_time(editor, results[0]);
    for (size_t slot = 0; slot < results.size(); ++slot) parts.at(slot).push_back(results[slot]);
  }
  for (size_t slot = 0; slot < parts.size(); ++slot) {
    if (old.has_output(slot))
      editor.give(old.outputs[slot], editor.concat(parts.at(slot), slot == 0 ? 1 : 0));
  }
}

// 1 − sigmoid(a) = sigmoid(−a), so the forget gate gets the input gate's weights, negated.
void fold_input_forget(GraphEditor& editor) {
  Node node = editor.node();
  const Recurrence op(editor.invocation(node));
  OPDIFF_REQUIRE(op.input_forget, "it has no input_forget");
  OPDIFF_REQUIRE(std::ranges::all_of(op.activations,
                                     [](const auto& functions) {
                                       return functions[0].kind == ActivationKind::kSigmoid;
                                     }),
                 "its gates are not sigmoids");
  node.attributes.erase("input_forget");
  for (const size_t slot : {kW, kR, kB, kP}) {
    if (!node.has_input(slot)) continue;
    Tensor weights = editor.fixed(node.inputs[slot]);
    const int64_t block = op.hidden * (weights.rank() == 3 ? weights.shape()[2] : 1);
    for (int64_t first = 0; first < weights.size(); first += (slot == kP ? 3 : 4) * block) {
      for (int64_t i = first; i < first + block; ++i)
        weights.set_real(i + kForgetGate * block, -weights.real_at(i));
    }
    node.inputs[slot] = editor.constant(weights);
  }
  editor.replace_with(std::move(node));
}

bool swaps_first_two(const GraphEditor& editor, const Node* node) {
  return node && is_one_of(node->op_type, {"Transpose", "tfl.TRANSPOSE"}) &&
         permutation_of(editor, *node) == kSwapFirstTwo;
}

// The readers of a sequence whose first two axes have changed places. A Transpose among them goes.
void give_swapped(GraphEditor& editor, const std::string& old, const std::string& swapped) {
  for (const Node* reader : editor.readers(old)) {
    if (!swaps_first_two(editor, reader)) continue;
    editor.remove(*reader);
    editor.give(reader->outputs[0], swapped);
  }
  editor.give(old, editor.transpose(swapped, kSwapFirstTwo));
}

void fold_transposes(GraphEditor& editor) {
  Node node = editor.node();
  const Node* before = editor.producer(node.inputs[kX]);
  OPDIFF_REQUIRE(swaps_first_two(editor, before), "no Transpose of time and batch feeds it");
  node.inputs[kX] = before->inputs[0];
  if (!editor.is_onnx()) {
    node.attributes["time_major"] = 1 - node.get<int64_t>("time_major", 0);
    node.outputs[0] = editor.like(editor.node().outputs[0], kSwapFirstTwo);
    editor.replace_with(node);
    return give_swapped(editor, editor.node().outputs[0], node.outputs[0]);
  }
  const Recurrence op(editor.invocation(editor.node()));
  OPDIFF_REQUIRE(editor.graph().opset >= 14 && !op.batch_first && op.directions == 1,
                 "that needs opset 14, layout 0 and one direction");
  node.attributes["layout"] = int64_t{1};
  for (const size_t slot : {kInitialH, kInitialC}) {
    if (node.has_input(slot))
      node.inputs[slot] = editor.reshape(node.inputs[slot], {-1, 1, op.hidden});
  }
  const Strings results = add_layer(editor, node);
  for (size_t slot = 1; slot < results.size(); ++slot) {
    if (node.has_output(slot))
      editor.give(node.outputs[slot], editor.reshape(results[slot], {1, -1, op.hidden}));
  }
  if (!node.has_output(0)) return;
  editor.give(node.outputs[0], editor.transpose(results[0], {1, 2, 0, 3}));
  for (const Node* reader : editor.readers(node.outputs[0])) {
    if (!is_one_of(reader->op_type, {"Squeeze", "Reshape"}) ||
        editor.shape(reader->outputs[0]) != Shape{op.steps, op.batch, op.hidden})
      continue;
    editor.remove(*reader);
    give_swapped(editor, reader->outputs[0], editor.reshape(results[0], {0, 0, op.hidden}));
  }
}

void as_two_tflite_layers(GraphEditor& editor) {
  using tfl::LstmSlots;
  const Node& old = editor.node();
  const std::vector<LstmSlots> directions = LstmSlots::of(old);
  OPDIFF_REQUIRE(directions[1].auxiliary == LstmSlots::kNoSlot && directions[1].x == 0,
                 "it has an auxiliary input");
  const bool merges = old.get<int64_t>("merge_outputs", 0) != 0;
  const int64_t time_major = old.get<int64_t>("time_major", 1);
  Strings sequences;
  for (size_t d = 0; d < 2; ++d) {
    const auto in_order = [&](const std::string& x) {
      return d == 0 ? x : editor.add("REVERSE_V2", {x, editor.list({1 - time_major})});
    };
    Strings inputs{in_order(old.inputs[0])};
    inputs.insert(inputs.end(), &old.inputs[directions[d].weights[0]],
                  &old.inputs[directions[d].projection_bias] + 1);
    append(inputs, {old.inputs[directions[d].h], old.inputs[directions[d].c]});
    Attributes attributes = old.attributes;
    attributes.erase("merge_outputs");
    attributes["time_major"] = time_major;
    const Strings results = editor.add_many("UNIDIRECTIONAL_SEQUENCE_LSTM", inputs, attributes, 3);
    sequences.push_back(in_order(results[0]));
    for (size_t k = 1; k < 3; ++k)
      editor.give(old.outputs[old.outputs.size() - 5 + 2 * d + k], results[k]);
    if (!merges) editor.give(old.outputs[d], sequences[d]);
  }
  if (merges) editor.give(old.outputs[0], editor.concat(sequences, 2));
}

}  // namespace

Rewrites recurrent_rewrites() {
  const Strings layers{"LSTM", "GRU", "RNN"};
  return {{"Transposes folded into the layer",
           {"LSTM", "GRU", "RNN", "tfl.UNIDIRECTIONAL_SEQUENCE_LSTM"},
           3,
           fold_transposes},
          {"input_forget folded into the weights",
           {"LSTM"},
           1,
           fold_input_forget,
           false,
           {"input_forget"}},
          {"layout 0", layers, 5, as_layout_0, false, {"layout"}},
          {"forward layers", layers, 8, as_forward_layers, false, {"direction", "reverse"}},
          {"two layers of one direction",
           {"tfl.BIDIRECTIONAL_SEQUENCE_LSTM"},
           8,
           as_two_tflite_layers}};
}

}  // namespace opdiff

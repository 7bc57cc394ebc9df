// Slices, Splits and Transposes.

#include <algorithm>

#include "harness/fix/rewrites/rewrite.h"
#include "reference_ops/core/gather.h"
#include "reference_ops/ops/transpose/transpose.h"
#include "reference_ops/schema/registry.h"

namespace opdiff {
namespace {

// For each element of the node's result, its flat position in the input.
Tensor source_positions(const GraphEditor& editor, const Node& node) {
  for (size_t slot = 1; slot < node.inputs.size(); ++slot) {
    if (node.has_input(slot)) std::ignore = editor.fixed(node.inputs[slot]);
  }
  const Tensor positions = counting_tensor(editor.shape(node.inputs.at(0)));
  Invocation call = editor.invocation(node);
  call.inputs[0] = &positions;
  Tensor result = operator_for(node, call.opset).evaluate(call).at(0);
  OPDIFF_REQUIRE(result.size() > 0, "its result is empty");
  return result;
}

// What a Slice of any form takes from each axis that it does not leave whole.
struct Selection {
  std::map<int64_t, Ints> picks;
  Shape result;
};

Selection selection_of(const GraphEditor& editor, const Node& node) {
  const Tensor positions = source_positions(editor, node);
  return {picks_behind(positions, editor.shape(node.inputs.at(0))), positions.shape()};
}

int64_t step_of(const Ints& picks) { return picks.size() > 1 ? picks[1] - picks[0] : 1; }

// A STRIDED_SLICE may also drop and add axes.
void give_selected(GraphEditor& editor, const std::string& x, const Selection& selection) {
  editor.give(editor.node().outputs[0],
              editor.shape(x) == selection.result ? x : editor.reshape(x, selection.result));
}

void normalise_slice(GraphEditor& editor) {
  const std::string& x = editor.node().inputs[0];
  const Shape shape = editor.shape(x);
  const Selection selection = selection_of(editor, editor.node());
  Ints starts(shape.size());
  Ints ends = editor.is_onnx() ? Ints(shape.size(), INT32_MAX) : shape;
  Ints steps(shape.size(), 1);
  for (const auto& [axis, picks] : selection.picks) {
    starts[axis] = picks.front();
    steps[axis] = step_of(picks);
    ends[axis] = steps[axis] > 0    ? picks.back() + 1
                 : picks.back() > 0 ? picks.back() - 1
                                    : -shape[axis] - 1;
  }
  const Ints axes = iota(std::ssize(shape));
  const bool has_steps = steps != Ints(shape.size(), 1);
  std::string y;
  if (editor.is_onnx() && editor.graph().opset < 10) {
    y = editor.add("Slice", {x}, {{"starts", starts}, {"ends", ends}, {"axes", axes}});
  } else if (editor.is_onnx()) {
    y = editor.add("Slice", {x, editor.list(starts), editor.list(ends), editor.list(axes),
                             editor.list(steps)});
  } else if (has_steps || editor.node().op_type == "tfl.SLICE") {
    y = editor.add("STRIDED_SLICE",
                   {x, editor.list(starts), editor.list(ends), editor.list(steps)});
  } else {
    std::ranges::transform(ends, starts, ends.begin(), std::minus<>());
    y = editor.add("SLICE", {x, editor.list(starts), editor.list(ends)});
  }
  give_selected(editor, y, selection);
}

void slice_as_split(GraphEditor& editor) {
  std::string x = editor.node().inputs[0];
  const Selection selection = selection_of(editor, editor.node());
  for (const auto& [axis, picks] : selection.picks) {
    OPDIFF_REQUIRE(step_of(picks) == 1, "it has a step of {}", step_of(picks));
    Ints lengths{picks.front(), std::ssize(picks), editor.shape(x)[axis] - picks.back() - 1};
    std::erase(lengths, 0);
    x = editor.split(x, axis, lengths)[picks.front() > 0 ? 1 : 0];
  }
  give_selected(editor, x, selection);
}

void slice_as_gather(GraphEditor& editor) {
  std::string x = editor.node().inputs[0];
  const Selection selection = selection_of(editor, editor.node());
  for (const auto& [axis, picks] : selection.picks) x = editor.gather(x, axis, picks);
  give_selected(editor, x, selection);
}

void split_as_slices(GraphEditor& editor) {
  const Node& node = editor.node();
  const bool has_axis_first = node.op_type == "tfl.SPLIT";
  const std::string& x = node.inputs.at(has_axis_first ? 1 : 0);
  const int64_t rank = editor.value(x).rank();
  const int64_t axis = resolve_axis(
      editor.is_onnx() ? node.get<int64_t>("axis", 0)
                       : editor.fixed(node.inputs.at(has_axis_first ? 0 : 2)).ints().at(0),
      rank, "axis");
  if (!has_axis_first && node.has_input(1)) std::ignore = editor.fixed(node.inputs[1]);
  Ints amounts(2 * rank);
  amounts[rank + axis] = editor.shape(x)[axis];
  for (const std::string& part : node.outputs) {
    const int64_t length = editor.shape(part).at(axis);
    amounts[rank + axis] -= length;
    editor.give(part, editor.crop(x, amounts));
    amounts[axis] += length;
  }
}

const Port& input_that_is_read(const GraphEditor& editor) {
  const std::vector<Port>& inputs = editor.graph().inputs;
  const auto port = std::ranges::find(inputs, editor.node().inputs[0], &Port::name);
  OPDIFF_REQUIRE(port != inputs.end() && !editor.graph().constants.contains(port->name),
                 "it does not read an input of the model");
  return *port;
}

void slices_as_inputs(GraphEditor& editor) {
  const Port stacked = input_that_is_read(editor);
  for (const Node* reader : editor.readers(stacked.name)) {
    if (reader->op_type != editor.node().op_type) continue;
    Strings parts;
    for (const auto& [axis, picks] : selection_of(editor, *reader).picks)
      parts.push_back(std::to_string(picks.front()));
    editor.make_input(reader->outputs[0],
                      fmt::format("{}_{}", stacked.alias.empty() ? stacked.name : stacked.alias,
                                  join(parts, "_")));
    editor.remove(*reader);
  }
}

void transpose_as_reshape(GraphEditor& editor) {
  const Tensor positions = source_positions(editor, editor.node());
  OPDIFF_REQUIRE(std::ranges::is_sorted(positions.values<int64_t>()),
                 "it moves data, and not only axes of length 1");
  // The longest axis is the likeliest to be symbolic.
  Shape shape = positions.shape();
  if (editor.is_onnx() && !shape.empty()) *std::ranges::max_element(shape) = -1;
  editor.give(editor.node().outputs[0], editor.reshape(editor.node().inputs[0], shape));
}

void transpose_as_gather(GraphEditor& editor) {
  constexpr int64_t kLongestTable = 1 << 20;
  const std::string& x = editor.node().inputs[0];
  const Tensor positions = source_positions(editor, editor.node());
  // Trailing axes that stay in place move as whole rows.
  const Ints perm = permutation_of(editor, editor.node());
  int64_t row = 1;
  for (int64_t axis = std::ssize(perm) - 1; axis >= 0 && perm[axis] == axis; --axis)
    row *= positions.shape()[axis];
  OPDIFF_REQUIRE(positions.size() / row <= kLongestTable,
                 "its table of indices would have over {} entries", kLongestTable);
  Ints picks;
  for (int64_t at = 0; at < positions.size(); at += row)
    picks.push_back(positions.int_at(at) / row);
  const std::string rows = editor.gather(editor.reshape(x, {std::ssize(picks), row}), 0, picks);
  editor.give(editor.node().outputs[0], editor.reshape(rows, positions.shape()));
}

void transpose_left_to_caller(GraphEditor& editor) {
  const Node& node = editor.node();
  if (has_port(editor.graph().outputs, node.outputs[0]))
    return editor.replace_output(node.outputs[0], node.inputs[0]);
  const Port port = input_that_is_read(editor);
  editor.make_input(node.outputs[0],
                    fmt::format("{}_transposed_{}", port.alias.empty() ? port.name : port.alias,
                                join(permutation_of(editor, node), "")));
}

}  // namespace

Ints permutation_of(const GraphEditor& editor, const Node& transpose) {
  const int64_t rank = editor.value(transpose.inputs.at(0)).rank();
  return resolve_distinct_axes(editor.is_onnx() ? transpose.get("perm", reversed_axes(rank))
                                                : editor.fixed(transpose.inputs.at(1)).ints(),
                               rank, "perm");
}

Rewrites movement_rewrites() {
  const Strings slices{"Slice", "tfl.SLICE", "tfl.STRIDED_SLICE"};
  const Strings transposes{"Transpose", "tfl.TRANSPOSE"};
  return {{"Slice normalised", slices, 2, normalise_slice},
          {"Slice as Split", slices, 4, slice_as_split},
          {"Slice as Gather", slices, 6, slice_as_gather},
          {"one input for each slice of an input", slices, 100, slices_as_inputs},
          {"Split as Slices", {"Split", "tfl.SPLIT", "tfl.SPLIT_V"}, 6, split_as_slices},
          {"Transpose as Reshape", transposes, 1, transpose_as_reshape},
          {"Transpose as Gather", transposes, 20, transpose_as_gather},
          {"Transpose left to the caller", transposes, 100, transpose_left_to_caller}};
}

}  // namespace opdiff

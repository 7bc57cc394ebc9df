// A recurrent layer as a Scan or a Loop over one step. Unlike unrolling, that suits any length.

#include "harness/fix/rewrites/rewrite.h"
#include "harness/fix/rewrites/step_writer.h"
#include "reference_ops/core/gather.h"

namespace opdiff {
namespace {

enum class LoopOperator { kScan, kLoop };

// Inside this class, time is the first axis and the batch is the second.
class LayerAsLoop {
 public:
  LayerAsLoop(GraphEditor& editor, LoopOperator form)
      : editor_(editor), node_(editor.node()), op_(editor.invocation(node_)), form_(form) {
    OPDIFF_REQUIRE(editor.graph().opset >= (form == LoopOperator::kScan && !has_lengths() ? 9 : 11),
                   "that needs opset 11, or 9 for a Scan without sequence_lens");
    OPDIFF_REQUIRE(op_.steps > 0 && op_.batch > 0, "its input is empty");
    x_ = in_layout_0(node_.inputs[kX]);
    shape_ = editor.add("Shape", {x_});
    steps_ = editor.add("Gather", {shape_, scalar(0)});
    if (!has_lengths()) return;
    lengths_ = editor.reshape(editor.add("Cast", {node_.inputs[kSequenceLens]},
                                         {{"to", static_cast<int64_t>(ElementType::kInt64)}}),
                              {-1, 1});
  }

  void write() {
    std::array<Strings, 3> parts;
    for (int64_t direction = 0; direction < op_.directions; ++direction) {
      const Strings results = write_direction(direction);
      parts[0].push_back(results.back());
      for (size_t k = 0; k + 1 < results.size(); ++k) {
        // A row of length 0 gives zeros, and not its initial state.
        const std::string state =
            has_lengths() ? while_active(scalar(0), results[k], editor_.number(0, x_)) : results[k];
        parts.at(k + 1).push_back(editor_.reshape(state, {1, -1, op_.hidden}));
      }
    }
    for (size_t slot = 0; slot < parts.size(); ++slot) {
      if (!node_.has_output(slot)) continue;
      const std::string joined = editor_.concat(parts.at(slot), slot == 0 ? 1 : 0);
      const Ints perm = slot == 0 ? Ints{2, 0, 1, 3} : Ints{1, 0, 2};
      editor_.give(node_.outputs[slot], op_.batch_first ? editor_.transpose(joined, perm) : joined);
    }
  }

 private:
  [[nodiscard]] bool has_lengths() const { return node_.has_input(kSequenceLens); }
  std::string scalar(int64_t value) {
    return editor_.constant(Tensor::from_ints(ElementType::kInt64, {}, {value}));
  }
  std::string in_layout_0(const std::string& name) {
    return op_.batch_first ? editor_.transpose(name, {1, 0, 2}) : name;
  }
  // `value` in the rows that have step `t`, and `otherwise` in the rest.
  std::string while_active(const std::string& t, const std::string& value,
                           const std::string& otherwise) {
    return editor_.add("Where", {editor_.add("Less", {t, lengths_}), value, otherwise});
  }

  std::string initial_state(size_t slot, int64_t direction) {
    if (node_.has_input(slot))
      return editor_.add("Gather", {in_layout_0(node_.inputs[slot]), scalar(direction)});
    const std::string shape =
        editor_.concat({editor_.gather(shape_, 0, {1}), editor_.list({op_.hidden})}, 0);
    return editor_.add("Expand", {editor_.number(0, x_), shape});
  }

  // From the states before step `t`, to those after it and that step's part of Y.
  Strings write_step(int64_t direction, Strings states, const std::string& row,
                     const std::string& t) {
    StepWriter cell(editor_, op_, direction, onnx_gates(editor_, op_, direction));
    cell.h = states.front();
    cell.c = states.back();
    cell.step(row);
    for (size_t k = 0; k < states.size(); ++k) {
      const std::string& next = k == 0 ? cell.h : cell.c;
      states[k] = has_lengths() ? while_active(t, next, states[k]) : next;
    }
    const std::string y = has_lengths() ? while_active(t, cell.h, cell.number(0)) : cell.h;
    states.push_back(editor_.reshape(y, {1, -1, op_.hidden}));
    return states;
  }

  // The last states, and then Y.
  Strings write_direction(int64_t direction) {
    Strings initial{initial_state(kInitialH, direction)};
    if (op_.cell == Cell::kLstm) initial.push_back(initial_state(kInitialC, direction));
    Strings states;
    for (const std::string& name : initial)
      states.push_back(editor_.parameter(editor_.value(name)));
    return form_ == LoopOperator::kScan ? write_scan(direction, initial, states)
                                        : write_loop(direction, initial, states);
  }

  Strings write_scan(int64_t direction, Strings inputs, const Strings& states) {
    const std::string row =
        editor_.parameter(gather_along(editor_.value(x_), 0, {0}).reshaped({op_.batch, op_.input}));
    const std::string t = editor_.parameter(Tensor(ElementType::kInt64, {}));
    Strings parameters = states;
    parameters.push_back(row);
    inputs.push_back(x_);
    if (has_lengths()) {
      parameters.push_back(t);
      inputs.push_back(editor_.add("Range", {scalar(0), steps_, scalar(1)}));
    }
    const int64_t scanned = std::ssize(inputs) - std::ssize(states);
    Attributes attributes{{"num_scan_inputs", scanned}};
    attributes["body"] =
        editor_.subgraph(parameters, [&] { return write_step(direction, states, row, t); });
    if (op_.runs_backwards(direction)) {
      attributes["scan_input_directions"] = Ints(scanned, 1);
      attributes["scan_output_directions"] = Ints{1};
    }
    return editor_.add_many("Scan", std::move(inputs), std::move(attributes), states.size() + 1);
  }

  Strings write_loop(int64_t direction, const Strings& initial, const Strings& states) {
    const bool is_backwards = op_.runs_backwards(direction);
    const Tensor yes = Tensor::from_ints(ElementType::kBool, {}, {1});
    const std::string trip = editor_.parameter(Tensor(ElementType::kInt64, {}));
    const std::string goes_on = editor_.parameter(yes);
    const std::string last = editor_.add("Sub", {steps_, scalar(1)});
    Strings parameters{trip, goes_on};
    append(parameters, states);
    Attributes attributes;
    attributes["body"] = editor_.subgraph(parameters, [&] {
      const std::string t = is_backwards ? editor_.add("Sub", {last, trip}) : trip;
      Strings outputs{goes_on};
      append(outputs, write_step(direction, states, editor_.add("Gather", {x_, t}), t));
      return outputs;
    });
    Strings inputs{steps_, editor_.constant(yes)};
    append(inputs, initial);
    Strings results =
        editor_.add_many("Loop", std::move(inputs), std::move(attributes), states.size() + 1);
    if (is_backwards) results.back() = editor_.reverse(results.back());
    return results;
  }

  GraphEditor& editor_;
  const Node& node_;
  Recurrence op_;
  LoopOperator form_;
  std::string x_;
  std::string shape_;
  std::string steps_;
  std::string lengths_;  // of shape [batch, 1]
};

template <LoopOperator Form>
void layer_as_loop(GraphEditor& editor) {
  LayerAsLoop(editor, Form).write();
}

}  // namespace

Rewrites scan_rewrites() {
  const Strings layers{"LSTM", "GRU", "RNN"};
  return {{"a Scan over one step", layers, 51, layer_as_loop<LoopOperator::kScan>, true},
          {"a Loop over one step", layers, 52, layer_as_loop<LoopOperator::kLoop>, true}};
}

}  // namespace opdiff

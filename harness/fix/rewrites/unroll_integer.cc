// An integer LSTM as int16 primitives, which round where its kernel does and to the same steps.

#include "harness/fix/rewrites/step_writer.h"
#include "reference_ops/ops/quantize/affine.h"
#include "reference_ops/ops/recurrent/tflite/real_lstm.h"

namespace opdiff {
namespace {

Declaration int16_with_scale(float scale) {
  Declaration declared{ElementType::kInt16};
  declared.quantization = {{scale}, {0}};
  return declared;
}

class IntegerStepWriter {
 public:
  IntegerStepWriter(GraphEditor& editor, const tfl::LstmLayer& layer)
      : editor_(editor),
        layer_(layer),
        slots_(layer.slots),
        h_(operand(slots_.h)),
        c_(operand(slots_.c)),
        hidden_(editor.graph().declaration(h_)),
        cell_(editor.graph().declaration(c_)) {
    for (const tfl::Gate gate : tfl::kGates) {
      if (layer.has(slots_.weights.at(gate))) biases_.at(gate) = wide_bias(gate);
    }
  }

  // Gives the step's output.
  std::string step(const std::string& row) {
    using namespace tfl;
    const std::string x = widened(row);
    const std::string h = widened(h_);
    const std::string forget = gate(kF, x, h);
    const std::string input = layer_.is_coupled()
                                  ? combine(unit_, "SUB", int16_constant(INT16_MAX, unit_), forget)
                                  : gate(kI, x, h);
    const std::string added = combine(cell_, "MUL", input, gate(kG, x, h));
    c_ = clipped(combine(cell_, "ADD", combine(cell_, "MUL", forget, c_), added));
    const std::string output = gate(kO, x, h);
    h_ = combine(int16_with_scale(hidden_.quantization.scales.at(0)), "MUL", output,
                 editor_.add_as(unit_, "TANH", {c_}));
    if (hidden_.type != ElementType::kInt16) h_ = editor_.add_as(hidden_, "QUANTIZE", {h_});
    return h_;
  }

  [[nodiscard]] const std::string& h() const { return h_; }
  [[nodiscard]] const std::string& c() const { return c_; }

 private:
  [[nodiscard]] const std::string& operand(size_t slot) const {
    return editor_.node().inputs.at(slot);
  }
  [[nodiscard]] float scale(size_t slot) const {
    return tfl::Affine::of_input(layer_.call, slot).scale;
  }

  std::string combine(const Declaration& result, std::string_view op, const std::string& a,
                      const std::string& b) {
    return editor_.add_as(result, op, {a, b});
  }
  std::string int16_constant(int64_t value, const Declaration& like) {
    return editor_.constant(Tensor::from_ints(ElementType::kInt16, {}, {value}), like.quantization);
  }

  // The same steps without a zero point, since FULLY_CONNECTED gives int16 only from int16.
  std::string widened(const std::string& name) {
    const tfl::Affine affine = tfl::Affine::of(editor_.graph(), name);
    if (affine.type == ElementType::kInt16) return name;
    return editor_.add_as(int16_with_scale(affine.scale), "QUANTIZE", {name});
  }

  // The kernel takes a bias to have the scale of its sum, whatever the file says.
  std::string wide_bias(tfl::Gate gate) {
    const Ints steps = editor_.fixed(operand(slots_.biases.at(gate))).ints();
    Quantization quantization{{scale(slots_.weights.at(gate)) * scale(slots_.x)}, {0}};
    return editor_.constant(Tensor::list(steps), std::move(quantization));
  }

  std::string gate(tfl::Gate which, const std::string& x, const std::string& h) {
    const std::string from_x = editor_.add_as(
        sum_, "FULLY_CONNECTED", {x, operand(slots_.weights.at(which)), biases_.at(which)});
    const std::string from_h =
        editor_.add_as(sum_, "FULLY_CONNECTED", {h, operand(slots_.recurrent.at(which)), ""});
    std::string sum = combine(sum_, "ADD", from_x, from_h);
    if (const size_t slot = slots_.peepholes.at(which); layer_.has(slot))
      sum = combine(sum_, "ADD", sum, combine(sum_, "MUL", c_, operand(slot)));
    return editor_.add_as(unit_, which == tfl::kG ? "TANH" : "LOGISTIC", {sum});
  }

  std::string clipped(const std::string& c) {
    const float steps = layer_.cell_clip / cell_.quantization.scales.at(0);
    if (steps < 1 || steps >= INT16_MAX) return c;
    const auto limit = static_cast<int64_t>(steps);
    const std::string raised = combine(cell_, "MAXIMUM", c, int16_constant(-limit, cell_));
    return combine(cell_, "MINIMUM", raised, int16_constant(limit, cell_));
  }

  GraphEditor& editor_;
  const tfl::LstmLayer& layer_;
  const tfl::LstmSlots& slots_;
  std::string h_;
  std::string c_;
  Declaration hidden_;
  Declaration cell_;
  Declaration sum_ = int16_with_scale(0x1p-12F);   // of a gate, before its activation
  Declaration unit_ = int16_with_scale(0x1p-15F);  // after it
  std::array<std::string, 4> biases_;
};

}  // namespace

void unroll_integer_lstm(GraphEditor& editor, const tfl::LstmLayer& layer) {
  OPDIFF_REQUIRE(!layer.has(layer.slots.projection) && !layer.has_narrow_products(),
                 "it is an integer layer with a projection, or with 8-bit sums");
  const Node& node = editor.node();
  const Recurrence op = tfl::recurrence_of(layer);
  IntegerStepWriter cell(editor, layer);
  // The kernel writes the same integers to the state and to the output, whatever their scales.
  OPDIFF_REQUIRE(editor.graph().declaration(node.outputs[0]).quantization ==
                     editor.graph().declaration(cell.h()).quantization,
                 "its output is not quantised like its state");
  Strings sequence;
  for (const std::string& row : step_inputs(editor, op))
    sequence.push_back(editor.reshape(cell.step(row), op.batch_first
                                                          ? Shape{op.batch, 1, op.width}
                                                          : Shape{1, op.batch, op.width}));
  editor.give(node.outputs[0], editor.concat(sequence, op.batch_first ? 1 : 0));
  editor.give(node.outputs[1], cell.h());
  editor.give(node.outputs[2], cell.c());
}

}  // namespace opdiff

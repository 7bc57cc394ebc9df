#include "reference_ops/ops/recurrent/tflite/basic_lstm.h"

#include "reference_ops/numerics/fixed_point.h"
#include "reference_ops/numerics/integer_activations.h"
#include "reference_ops/ops/quantize/affine.h"
#include "reference_ops/ops/recurrent/recurrent.h"

namespace opdiff::tfl {
namespace {

using enum ElementType;

enum Slot : size_t { kInput, kState, kMatrix, kBias, kCell };
// The matrix has the gates i, g, f and o. These are ONNX's i, o, f and c.
constexpr std::array<int64_t, 4> kBlocks{0, 3, 2, 1};

// The quantised kernel has these built in.
constexpr Affine kActivations{kUint8, 0x1p-7F, 128};
constexpr Affine kCells{kInt16, 0x1p-11F};
constexpr Affine kSums{kInt16, 0x1p-12F};

Recurrence checked(const Invocation& call) {
  const Tensor& x = call.input(kInput, "the input");
  const Tensor& h = call.input(kState, "the previous output");
  require_type(x, "the input", {kFloat32, kUint8});
  OPDIFF_REQUIRE(x.rank() == 2 && h.rank() == 2 && h.size() > 0,
                 "the input and the previous output must be matrices, but have shapes {} and {}",
                 to_text(x.shape()), to_text(h.shape()));
  Recurrence op;
  op.steps = 1;
  op.batch = x.shape()[0];
  op.input = x.shape()[1];
  op.width = op.hidden = h.shape()[1];
  op.lengths.assign(op.batch, 1);
  op.activations = {{Activation{ActivationKind::kSigmoid}, Activation{}, Activation{}}};
  const bool is_float = x.type() == kFloat32;
  const auto expect = [&](Slot slot, std::string_view name, ElementType quantized,
                          const Shape& shape) {
    const Tensor& given = call.input(slot, name);
    const ElementType type = is_float ? kFloat32 : quantized;
    OPDIFF_REQUIRE(given.type() == type && given.shape() == shape, "{} must be {}{}, but is {}",
                   name, name_of(type), to_text(shape), given.describe());
  };
  expect(kState, "the previous output", kUint8, {op.batch, op.hidden});
  expect(kMatrix, "the weights", kUint8, {4 * op.hidden, op.input + op.hidden});
  expect(kBias, "the bias", kInt32, {4 * op.hidden});
  expect(kCell, "the previous state", kInt16, {op.batch, op.hidden});
  if (is_float) return op;
  const float cell_scale = Affine::of_input(call, kCell).scale;
  OPDIFF_REQUIRE(cell_scale == kCells.scale, "the state's scale must be 2^-11, but is {}",
                 cell_scale);
  op.grids = {{kSums.grid(), kSums.grid(), kSums.grid(), kSums.grid()},
              kCells.grid(),
              {},
              kActivations.grid()};
  return op;
}

// `inputs` holds the real values of the node's inputs.
RecurrentOperands lowered(const Recurrence& op, const std::array<Intervals, 5>& inputs) {
  RecurrentOperands operands;
  operands[kX] = inputs[kInput];
  operands[kInitialH] = inputs[kState];
  operands[kInitialC] = inputs[kCell];
  for (const int64_t block : kBlocks) {
    for (int64_t row = block * op.hidden; row < (block + 1) * op.hidden; ++row) {
      const auto first = inputs[kMatrix].begin() + row * (op.input + op.hidden);
      std::copy_n(first, op.input, std::back_inserter(operands[kW]));
      std::copy_n(first + op.input, op.hidden, std::back_inserter(operands[kR]));
      operands[kB].push_back(inputs[kBias][row]);
    }
  }
  operands[kB].resize(2 * op.gate_rows());
  return operands;
}

Tensors integer_step(const Invocation& call, const Recurrence& op) {
  OPDIFF_REQUIRE(!is_micro(profile_of(call)), "profile {} has no BASIC kernel",
                 name_of(profile_of(call)));
  const Multiplier to_sum = Multiplier::of(Affine::of_input(call, kBias).scale / kSums.scale);
  const int64_t weight_zero = Affine::of_input(call, kMatrix).zero_point;
  const int64_t depth = op.input + op.hidden;
  Tensor h = *call.inputs[kState];
  Tensor c = *call.inputs[kCell];
  for (int64_t at = 0; at < h.size(); ++at) {
    const int64_t n = at / op.hidden;
    const auto sum = [&](LstmGate gate) {
      const int64_t row = kBlocks.at(gate) * op.hidden + at % op.hidden;
      int64_t total = call.inputs[kBias]->int_at(row);
      for (int64_t k = 0; k < depth; ++k) {
        const int64_t value = k < op.input
                                  ? call.inputs[kInput]->int_at(n * op.input + k)
                                  : call.inputs[kState]->int_at(n * op.hidden + k - op.input);
        total += (value - kActivations.zero_point) *
                 (call.inputs[kMatrix]->int_at(row * depth + k) - weight_zero);
      }
      // It has only an optimised kernel, whose matrix library changed after 2.14.
      return saturate(profile_of(call) == Profile::kTflite214 ? to_sum.times(total)
                                                              : to_sum.times_ties_up(total),
                      16);
    };
    const auto gated = [&](LstmGate gate, int64_t value) {
      return high_product(polynomial_sigmoid(sum(gate), 3, 16), value, 16);
    };
    const int64_t cell =
        saturate(shift_away(gated(kInputGate, polynomial_tanh(sum(kCellGate), 3, 16)), 4) +
                     gated(kForgetGate, c.int_at(at)),
                 16);
    c.set_bits(at, cell);
    h.set_bits(
        at, kActivations.zero_point +
                saturate(shift_away(
                             gated(kOutputGate, polynomial_tanh(saturate(2 * cell, 16), 3, 16)), 8),
                         8));
  }
  return {h, c};
}

}  // namespace

Tensors infer_basic_lstm(const Invocation& call) {
  const Recurrence op = checked(call);
  return {Tensor::placeholder(call.inputs[kState]->type(), {op.batch, op.hidden}),
          Tensor::placeholder(call.inputs[kCell]->type(), {op.batch, op.hidden})};
}

Tensors evaluate_basic_lstm(const Invocation& call) {
  const Recurrence op = checked(call);
  if (call.inputs[kInput]->type() == kUint8) return integer_step(call, op);
  std::array<Intervals, 5> inputs;
  for (size_t slot = 0; slot < inputs.size(); ++slot)
    inputs.at(slot) = Bound(*call.inputs[slot]).ranges();
  const std::vector<Intervals> points =
      evaluate_recurrence(op, lowered(op, inputs), call.options.definition_only);
  const Shape shape{op.batch, op.hidden};
  return {Tensor::from_reals(kFloat32, shape, values_of(points[1])),
          Tensor::from_reals(kFloat32, shape, values_of(points[2]))};
}

Bounds bound_basic_lstm(const BoundInvocation& bounding) {
  const Invocation& call = bounding.call;
  const Recurrence op = checked(call);
  const bool is_float = call.inputs[kInput]->type() == kFloat32;
  ErrorModel model = ErrorModel::of(kFloat32, bounding.precision);
  std::array<Intervals, 5> inputs;
  for (size_t slot = 0; slot < inputs.size(); ++slot) {
    inputs.at(slot) = bounding.inputs[slot]->loaded(model);
    if (is_float) continue;
    const Affine affine = slot <= kState ? kActivations : Affine::of_input(call, slot);
    for (Interval& range : inputs.at(slot))
      range = map_ends(range, [&](double q) { return affine.real(q); });
  }
  if (!is_float) model.activation = std::max(model.activation, kIntegerActivationError);
  std::vector<Intervals> ranges = bound_recurrence(op, lowered(op, inputs), model, {});
  const Shape shape{op.batch, op.hidden};
  if (is_float)
    return {Bound(kFloat32, shape, std::move(ranges[1])),
            Bound(kFloat32, shape, std::move(ranges[2]))};
  return {kActivations.covering(shape, std::move(ranges[1])),
          kCells.covering(shape, std::move(ranges[2]))};
}

}  // namespace opdiff::tfl

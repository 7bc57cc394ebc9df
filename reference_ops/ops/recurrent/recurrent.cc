#include "reference_ops/ops/recurrent/recurrent.h"

#include "reference_ops/numerics/decide.h"
#include "reference_ops/ops/recurrent/definition.h"
#include "reference_ops/ops/recurrent/float32/layer.h"
#include "reference_ops/ops/recurrent/readings.h"
#include "reference_ops/ops/recurrent/unroll.h"

namespace opdiff {
namespace {

// Turns a step's enclosures into correctly rounded points; the definition decides what they cannot.
void round_step(const Recurrence& op, const RecurrentOperands& operands, bool definition_only,
                const RowStep& step) {
  const TypeInfo& type = info(op.type);
  std::optional<StepDefinition> definition;
  for (size_t j = 0; j < std::max(step.h.size(), step.c.size()); ++j) {
    const auto h = j < step.h.size() ? decide(step.h[j], type) : 0;
    const auto c = j < step.c.size() ? decide(step.c[j], type) : 0;
    StepDefinition::State state{h.value_or(0), c.value_or(0)};
    if (!h || !c || definition_only) {
      if (!definition) {
        definition.emplace(op, OperandValues{nullptr, &operands}, step.direction, step.x_row,
                           values_of(step.old_h), values_of(step.old_c));
      }
      state = definition->unit(static_cast<int64_t>(j));
    }
    if (j < step.h.size()) step.h[j] = step.carried_h[j] = Interval::point(state.h);
    if (j < step.c.size()) step.c[j] = Interval::point(state.c);
  }
}

Tensors evaluate_recurrent(const Invocation& call) {
  const Recurrence op(call);
  if (has_vector_path(op) && !call.options.definition_only) return evaluate_in_vectors(op, call);
  RecurrentOperands operands;
  for (size_t slot = 0; slot < call.inputs.size(); ++slot) {
    if (call.inputs[slot]) operands.at(slot) = Bound(*call.inputs[slot]).ranges();
  }
  Tensors outputs;
  for (const Intervals& points : evaluate_recurrence(op, operands, call.options.definition_only)) {
    const Shape shape = outputs.empty() ? op.y_shape() : op.state_shape();
    outputs.push_back(Tensor::from_reals(op.type, shape, values_of(points)));
  }
  return outputs;
}

// The error in c is carried along, and can grow. Where it has, this cuts from each end the
// values of c that could not have given the backend's h.
Interval narrow_cell(const RowStep& step, int64_t j, double observed_h) {
  constexpr int kHalvings = 12;
  const auto excluded = [&](Interval part) {
    return !step.cell.lstm_output(j, step.output_sum[j], part).contains(observed_h);
  };
  Interval c = step.c[j];
  double cut = c.radius();
  for (int i = 0; i < kHalvings; ++i, cut /= 2) {
    if (c.low + cut < c.high && excluded({c.low, c.low + cut})) c.low += cut;
    if (c.high - cut > c.low && excluded({c.high - cut, c.high})) c.high -= cut;
  }
  return c;
}

// Lets the next step start from the backend's own h.
// `y_step` is that of a quantised Y.
void follow_backend(const RowStep& step, const std::vector<double>& y, const ErrorModel& model,
                    double y_step) {
  const double wide_cell = 256 * model.activation;
  const int64_t hidden = std::ssize(step.h);
  for (int64_t j = 0; j < hidden; ++j) {
    const double observed = y[step.y_row * hidden + j];
    // A wrong h has already failed; going on from it would blame later steps for nothing.
    if (!widen(step.h[j], 1.5 * y_step).contains(observed)) continue;
    // The backend may keep a more precise h than the one in Y.
    step.carried_h[j] = widen(model.store(Interval::point(observed)), model.flushed + y_step);
    if (y_step == 0 && !step.c.empty() && step.cell.has_separate_units() && step.c[j].bounded() &&
        step.c[j].radius() > wide_cell * std::max(1.0, step.c[j].magnitude())) {
      step.c[j] = narrow_cell(step, j, observed);
    }
  }
}

// An NPU may keep its states, and a GRU its gates too, as integers like the outputs.
void round_states(const RowStep& step, const std::vector<double>& steps) {
  const double h_step = std::max(steps[0], steps.size() > 1 ? steps[1] : 0);
  for (Interval& h : step.h) h = widen(h, h_step);
  for (Interval& h : step.carried_h) h = widen(h, h_step);
  for (Interval& c : step.c)
    c = widen(
        c, steps.size() > 2 && steps[2] > 0 ? steps[2] / 2 : h_step * std::max(1.0, c.magnitude()));
}

Bounds bound_recurrent(const BoundInvocation& bounding) {
  const Recurrence op(bounding.call);
  const ErrorModel model = bounding.model();
  RecurrentOperands operands;
  for (size_t slot = 0; slot < bounding.inputs.size(); ++slot) {
    if (bounding.inputs[slot]) operands.at(slot) = bounding.inputs[slot]->loaded(model);
  }
  const Tensor* y = bounding.observed_as(0, op.type, op.y_shape());
  Bounds outputs;
  for (Intervals& ranges : bound_recurrence(
           op, operands, model, y ? y->reals() : std::vector<double>{}, bounding.steps)) {
    const Shape shape = outputs.empty() ? op.y_shape() : op.state_shape();
    outputs.emplace_back(op.type, shape, std::move(ranges));
  }
  return outputs;
}

Tensors infer_recurrent(const Invocation& call) {
  const Recurrence op(call);
  Tensors outputs(op.cell == Cell::kLstm ? 3 : 2, Tensor::placeholder(op.type, op.state_shape()));
  outputs[0] = Tensor::placeholder(op.type, op.y_shape());
  return outputs;
}

// Adds what the three layers share.
Operator recurrent_layer(Operator op) {
  const bool is_lstm = cell_of(op.op_type) == Cell::kLstm;
  op.kind = OperatorKind::kRecurrent;
  op.inputs.assign(recurrent_inputs().begin(), recurrent_inputs().end() - (is_lstm ? 0 : 2));
  op.max_outputs = is_lstm ? 3 : 2;
  op.attributes.insert(op.attributes.end(),
                       {{"hidden_size"},
                        {.name = "direction", .choices = {"forward", "reverse", "bidirectional"}},
                        {"clip"},
                        {.name = "activations", .layout = AttributeLayout::kList},
                        {.name = "activation_alpha", .layout = AttributeLayout::kList},
                        {.name = "activation_beta", .layout = AttributeLayout::kList},
                        {.name = "layout", .since = 14, .default_value = 0},
                        {.name = "output_sequence", .until = 6, .default_value = 0}});
  op.readings = {&kClipCellState,
                 &kKeepStateAtZeroLength,
                 &kParametersByPosition,
                 &kParametersByDirection,
                 &kAffineDefaultsToZero,
                 &kThresholdInclusive,
                 &kOutputPeepholeSeesOldCell,
                 &kReverseRunsForward,
                 &kReverseOutputInVisitOrder,
                 &kReverseStartsInPadding,
                 &kPaddingRepeatsState,
                 &kClipStoredCell,
                 &kOutputPeepholeAfterClip};
  if (!is_lstm) {
    for (const Reading* of_cell : {&kClipCellState, &kOutputPeepholeSeesOldCell, &kClipStoredCell,
                                   &kOutputPeepholeAfterClip})
      std::erase(op.readings, of_cell);
  }
  op.infer = infer_recurrent;
  op.evaluate = evaluate_recurrent;
  op.bound = bound_recurrent;
  return op;
}

}  // namespace

std::vector<double> values_of(std::span<const Interval> points) {
  std::vector<double> values;
  for (const Interval& point : points) values.push_back(point.low);
  return values;
}

std::vector<Intervals> evaluate_recurrence(const Recurrence& op, const RecurrentOperands& operands,
                                           bool definition_only) {
  return unroll(op, operands, {},
                [&](const RowStep& step) { round_step(op, operands, definition_only, step); });
}

std::vector<Intervals> bound_recurrence(const Recurrence& op, const RecurrentOperands& operands,
                                        const ErrorModel& model,
                                        const std::vector<double>& observed,
                                        const std::vector<double>& steps) {
  return unroll(op, operands, model, [&](const RowStep& step) {
    if (!steps.empty()) round_states(step, steps);
    if (!observed.empty()) follow_backend(step, observed, model, steps.empty() ? 0 : steps[0]);
  });
}

Operators recurrent_operators() {
  return {
      recurrent_layer({.op_type = "LSTM",
                       .family = "lstm",
                       .attributes = {{.name = "input_forget", .default_value = 0}}}),
      recurrent_layer(
          {.op_type = "GRU",
           .family = "gru",
           .attributes = {{.name = "linear_before_reset", .since = 3, .default_value = 0}}}),
      recurrent_layer({.op_type = "RNN", .family = "rnn"}),
  };
}

}  // namespace opdiff

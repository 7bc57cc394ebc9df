#include "reference_ops/ops/recurrent/recurrence.h"

#include "reference_ops/core/text.h"
#include "reference_ops/ops/recurrent/readings.h"

namespace opdiff {
namespace {

void check_operand(const Invocation& call, size_t slot, std::string_view rule, const Shape& shape) {
  const Tensor* tensor = call.optional_input(slot);
  if (!tensor) return;
  const std::string_view name = recurrent_input_name(slot);
  if (slot != kSequenceLens) require_same_type(*call.inputs[kX], "X", *tensor, name);
  OPDIFF_REQUIRE(tensor->shape() == shape, "{} must have shape [{}] = {}, but has {}", name, rule,
                 to_text(shape), to_text(tensor->shape()));
}

const Shape& rank_3_shape(const Invocation& call, size_t slot) {
  const Tensor& tensor = call.input(slot, recurrent_input_name(slot));
  OPDIFF_REQUIRE(tensor.rank() == 3, "{} must have rank 3, but has shape {}",
                 recurrent_input_name(slot), to_text(tensor.shape()));
  return tensor.shape();
}

void check_operands(const Invocation& call, const Recurrence& op) {
  const int64_t d = op.directions;
  check_operand(call, kW, "directions, gates x hidden_size, input_size",
                {d, op.gate_rows(), op.input});
  check_operand(call, kR, "directions, gates x hidden_size, hidden_size",
                {d, op.gate_rows(), op.hidden});
  check_operand(call, kB, "directions, 2 x gates x hidden_size", {d, 2 * op.gate_rows()});
  check_operand(call, kSequenceLens, "batch", {op.batch});
  for (const size_t slot : {kInitialH, kInitialC}) {
    check_operand(
        call, slot,
        op.batch_first ? "batch, directions, hidden_size" : "directions, batch, hidden_size",
        op.state_shape());
  }
  check_operand(call, kP, "directions, 3 x hidden_size", {d, 3 * op.hidden});
  element_count(op.y_shape());
  element_count(Shape{op.steps, op.batch, op.gate_rows()});
}

Ints read_lengths(const Invocation& call, const Recurrence& op) {
  const Tensor* given = call.optional_input(kSequenceLens);
  if (given) require_type(*given, "sequence_lens", {ElementType::kInt32});
  Ints lengths = given && given->has_elements() ? given->ints() : Ints(op.batch, op.steps);
  for (const int64_t length : lengths) {
    OPDIFF_REQUIRE(length >= 0 && length <= op.steps,
                   "sequence_lens must lie in [0, {}], the steps of X, but holds {}", op.steps,
                   length);
  }
  return lengths;
}

Strings read_activation_names(const Node& node, const Recurrence& op) {
  const Strings defaults = default_activations(op.cell);
  const size_t needed = defaults.size() * op.directions;
  Strings names = node.get<Strings>("activations", {});
  if (names.empty()) {
    for (size_t i = 0; i < needed; ++i) names.push_back(defaults[i % defaults.size()]);
  }
  // RNN's schema default has two entries, even for one direction.
  if (op.cell == Cell::kRnn && names.size() == 2) names.resize(needed);
  OPDIFF_REQUIRE(names.size() == needed, "activations must have {} entries, but has {}: {}", needed,
                 names.size(), join(names, ", "));
  return names;
}

// Hands out activation_alpha or activation_beta to the functions that take one.
class ParameterList {
 public:
  ParameterList(const Invocation& call, std::string_view attribute)
      : call_(call), attribute_(attribute), values_(call.node.get<Floats>(attribute, {})) {}

  double take(const ActivationInfo& function, std::optional<float> otherwise, size_t position,
              size_t direction) {
    size_t index = next_++;
    if (call_.reads(kParametersByPosition)) index = position;
    if (call_.reads(kParametersByDirection)) index = direction;
    const std::optional<float> value = index < values_.size() ? values_[index] : otherwise;
    if (!value) {
      fail("{} has no default, so {} needs {} entries, but has {}", function.name, attribute_,
           index + 1, values_.size());
    }
    OPDIFF_REQUIRE(std::isfinite(*value), "{} must be finite, but holds {}", attribute_, *value);
    return *value;
  }

 private:
  const Invocation& call_;
  std::string_view attribute_;
  Floats values_;
  size_t next_ = 0;
};

std::vector<std::array<Activation, 3>> read_activations(const Invocation& call,
                                                        const Recurrence& op) {
  const Strings names = read_activation_names(call.node, op);
  const size_t per_direction = names.size() / op.directions;
  ParameterList alphas(call, "activation_alpha");
  ParameterList betas(call, "activation_beta");
  std::vector<std::array<Activation, 3>> activations(op.directions);
  for (size_t i = 0; i < names.size(); ++i) {
    const ActivationInfo& function = activation_named(names[i]);
    const size_t d = i / per_direction;
    Activation& activation = activations[d].at(i % per_direction);
    activation.kind = function.kind;
    const bool zero = function.kind == ActivationKind::kAffine && call.reads(kAffineDefaultsToZero);
    if (function.parameters >= 1) {
      activation.alpha = alphas.take(function, zero ? 0.0F : function.default_alpha, i, d);
    }
    if (function.parameters == 2)
      activation.beta = betas.take(function, function.default_beta, i, d);
    if (function.kind == ActivationKind::kThresholdedRelu && call.reads(kThresholdInclusive)) {
      activation.alpha = std::nextafter(activation.alpha, -DBL_MAX);
    }
  }
  return activations;
}

}  // namespace

std::optional<Cell> cell_of(std::string_view op_type) {
  if (op_type == "LSTM") return Cell::kLstm;
  if (op_type == "GRU") return Cell::kGru;
  if (op_type == "RNN") return Cell::kRnn;
  return std::nullopt;
}

int64_t gate_count(Cell cell) { return cell == Cell::kLstm ? 4 : cell == Cell::kGru ? 3 : 1; }

Strings default_activations(Cell cell) {
  if (cell == Cell::kLstm) return {"Sigmoid", "Tanh", "Tanh"};
  return cell == Cell::kGru ? Strings{"Sigmoid", "Tanh"} : Strings{"Tanh"};
}

std::span<const InputRule> recurrent_inputs() {
  using enum OperandRole;
  static constexpr std::array<InputRule, 8> kInputs{{{"X", kData},
                                                     {"W", kWeights},
                                                     {"R", kWeights},
                                                     {"B", kBias, Arity::kOptional},
                                                     {"sequence_lens", kSetting, Arity::kOptional},
                                                     {"initial_h", kData, Arity::kOptional},
                                                     {"initial_c", kData, Arity::kOptional},
                                                     {"P", kWeights, Arity::kOptional}}};
  return kInputs;
}

std::string_view recurrent_input_name(size_t slot) { return recurrent_inputs()[slot].name; }

Recurrence::Recurrence(const Invocation& call)
    : cell(cell_of(call.node.op_type).value()),
      type(call.input(kX).type()),
      readings(call.options.readings) {
  using enum ElementType;
  const Node& node = call.node;
  require_type(*call.inputs[kX], "X", {kFloat32, kFloat16, kBfloat16, kFloat64});
  if (type == kBfloat16) require_type_since(*call.inputs[kX], 22, call.opset);

  const auto layout = attribute_of<int64_t>(node, "layout");
  OPDIFF_REQUIRE(layout == 0 || layout == 1, "layout must be 0 or 1, but is {}", layout);
  batch_first = layout == 1;
  // GRU-1's schema misspells its default.
  if (call.opset >= 3 || node.get<std::string>("direction", "") != "foward") {
    const int direction = choice(node, "direction");
    reverse = direction == 1;
    directions = direction == 2 ? 2 : 1;
  }
  input_forget = cell == Cell::kLstm && flag_of(node, "input_forget");
  linear_before_reset = cell == Cell::kGru && flag_of(node, "linear_before_reset");
  clip = node.get<float>("clip", std::numeric_limits<float>::infinity());
  OPDIFF_REQUIRE(clip > 0, "clip must be greater than 0, but is {}", clip);

  const Shape& x = rank_3_shape(call, kX);
  steps = x[batch_first ? 1 : 0];
  batch = x[batch_first ? 0 : 1];
  input = x[2];
  rank_3_shape(call, kW);
  width = hidden = rank_3_shape(call, kR)[2];
  const auto hidden_size = node.get<int64_t>("hidden_size", hidden);
  OPDIFF_REQUIRE(hidden_size == hidden, "hidden_size must equal the last axis of R, {}, but is {}",
                 hidden, hidden_size);
  OPDIFF_REQUIRE(hidden > 0, "hidden_size must be at least 1, but is {}", hidden);
  check_operands(call, *this);
  lengths = read_lengths(call, *this);
  activations = read_activations(call, *this);
}

bool Recurrence::runs_backwards(int64_t direction) const {
  return (reverse || direction == 1) && !readings.has(kReverseRunsForward);
}

Shape Recurrence::y_shape() const {
  return batch_first ? Shape{batch, steps, directions, width}
                     : Shape{steps, directions, batch, width};
}

Shape Recurrence::state_shape() const {
  return batch_first ? Shape{batch, directions, hidden} : Shape{directions, batch, hidden};
}

}  // namespace opdiff

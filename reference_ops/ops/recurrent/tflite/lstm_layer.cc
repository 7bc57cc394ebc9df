#include "reference_ops/ops/recurrent/tflite/lstm_layer.h"

namespace opdiff::tfl {
namespace {

using enum ElementType;
using Arithmetic = LstmLayer::Arithmetic;

// The 17 operands that every form lays out alike.
LstmSlots slots_from(size_t first) {
  const auto four = [&](size_t k) {
    return LstmSlots::PerGate{first + k, first + k + 1, first + k + 2, first + k + 3};
  };
  return {four(0),  four(4),    {first + 8, first + 9, LstmSlots::kNoSlot, first + 10},
          four(11), first + 15, first + 16};
}

LstmSlots bidirectional_slots(const Node& node, size_t direction) {
  constexpr size_t kAuxiliary = 39;
  LstmSlots slots = slots_from(1 + 17 * direction);
  slots.h = 35 + 2 * direction;
  slots.c = slots.h + 1;
  slots.norms = LstmSlots::kNoSlots;
  for (const Gate gate : kGates) slots.auxiliary_weights.at(gate) = 40 + 4 * direction + gate;
  if (node.has_input(slots.auxiliary_weights[kF])) {
    slots.auxiliary = kAuxiliary;
  } else if (direction == 1 && node.has_input(kAuxiliary)) {
    slots.x = kAuxiliary;
  }
  return slots;
}

struct OperandTypes {
  ElementType weights;
  ElementType peepholes;
  ElementType biases;
  ElementType norms;
  ElementType cell;
};

// In the order of Arithmetic.
constexpr std::array<OperandTypes, 4> kTypes{{{kFloat32, kFloat32, kFloat32, kFloat32, kFloat32},
                                              {kInt8, kInt8, kFloat32, kFloat32, kFloat32},
                                              {kInt8, kInt16, kInt32, kInt16, kInt16},
                                              {kInt8, kInt16, kInt64, kInt16, kInt16}}};

void check_operand(const LstmLayer& layer, size_t slot, std::string_view name, bool wanted,
                   ElementType type, const Shape& shape) {
  if (slot == LstmSlots::kNoSlot) return;
  OPDIFF_REQUIRE(layer.has(slot) == wanted,
                 "input {} ({}) must be {} beside the other inputs, but is not", slot, name,
                 wanted ? "given" : "absent");
  if (!wanted) return;
  const Tensor& tensor = layer.operand(slot);
  OPDIFF_REQUIRE(tensor.type() == type && tensor.shape() == shape,
                 "input {} ({}) must be {}{}, but is {}", slot, name, name_of(type), to_text(shape),
                 tensor.describe());
}

void check_operands(const LstmLayer& layer) {
  const LstmSlots& slots = layer.slots;
  const OperandTypes& types = kTypes.at(static_cast<size_t>(layer.arithmetic));
  const Tensor& x = layer.operand(slots.x);
  const int64_t cells = layer.cells;
  for (const Gate gate : kGates) {
    const bool used = gate != kI || !layer.is_coupled();
    check_operand(layer, slots.weights.at(gate), "input weights", used, types.weights,
                  {cells, layer.input});
    check_operand(layer, slots.recurrent.at(gate), "recurrent weights", used,
                  layer.diagonal ? kFloat32 : types.weights,
                  layer.diagonal ? Shape{cells} : Shape{cells, layer.width});
    check_operand(layer, slots.peepholes.at(gate), "a peephole", used && layer.has_peepholes(),
                  types.peepholes, {cells});
    check_operand(layer, slots.biases.at(gate), "a bias", used, types.biases, {cells});
    check_operand(layer, slots.norms.at(gate), "layer norm", used && layer.has_norm(), types.norms,
                  {cells});
    check_operand(layer, slots.auxiliary_weights.at(gate), "auxiliary weights",
                  used && layer.has(slots.auxiliary), types.weights, {cells, layer.auxiliary});
  }
  Shape auxiliary = x.shape();
  auxiliary.back() = layer.auxiliary;
  check_operand(layer, slots.auxiliary, "the auxiliary input", true, x.type(), auxiliary);
  const bool projects = layer.has(slots.projection);
  check_operand(layer, slots.projection, "the projection", projects, types.weights,
                {layer.width, cells});
  check_operand(layer, slots.projection_bias, "the projection's bias",
                projects && layer.has(slots.projection_bias), types.biases, {layer.width});
  for (const auto& [slot, type, length] :
       {std::tuple{slots.h, x.type(), layer.width}, {slots.c, types.cell, cells}}) {
    // The kernels read a state as a flat array.
    const Tensor& state = layer.call.input(slot, "a state");
    OPDIFF_REQUIRE(state.type() == type && state.size() == layer.batch * length,
                   "input {} (a state) must be {}[{},{}], but is {}", slot, name_of(type),
                   layer.batch, length, state.describe());
  }
}

int64_t length_of(const Invocation& call, size_t slot, std::string_view name, bool last) {
  const Tensor& tensor = call.input(slot, name);
  OPDIFF_REQUIRE(tensor.rank() > 0 && tensor.size() > 0,
                 "input {} ({}) must have elements on an axis, but has shape {}", slot, name,
                 to_text(tensor.shape()));
  return last ? tensor.shape().back() : tensor.shape().front();
}

}  // namespace

bool is_basic_lstm(const Node& node) {
  return node.get<std::string>("kernel_type", "FULL") == "BASIC";
}

std::vector<LstmSlots> LstmSlots::of(const Node& node) {
  if (node.op_type == "tfl.BIDIRECTIONAL_SEQUENCE_LSTM")
    return {bidirectional_slots(node, 0), bidirectional_slots(node, 1)};
  if (node.op_type == "tfl.UNIDIRECTIONAL_SEQUENCE_LSTM" ||
      (node.op_type == "tfl.LSTM" && !is_basic_lstm(node)))
    return {slots_from(1)};
  return {};
}

LstmLayer::LstmLayer(const Invocation& invocation, const LstmSlots& where, bool runs_backwards)
    : call(invocation), slots(where), backwards(runs_backwards) {
  const Node& node = call.node;
  const Tensor& x = call.input(slots.x, "the input");
  require_type(x, "the input", {kFloat32, kInt8, kInt16});
  const bool one_step = node.op_type == "tfl.LSTM";
  const bool both_ways = node.op_type == "tfl.BIDIRECTIONAL_SEQUENCE_LSTM";
  OPDIFF_REQUIRE(x.rank() == (one_step ? 2 : 3), "the input must have rank {}, but has shape {}",
                 one_step ? 2 : 3, to_text(x.shape()));
  time_major = one_step || flag_of(node, "time_major");
  steps = one_step ? 1 : x.shape()[time_major ? 0 : 1];
  batch = x.shape()[time_major && !one_step ? 1 : 0];
  input = x.shape().back();
  cells = length_of(call, slots.weights[kO], "input weights", false);
  width =
      has(slots.projection) ? length_of(call, slots.projection, "the projection", false) : cells;
  if (slots.auxiliary != LstmSlots::kNoSlot)
    auxiliary = length_of(call, slots.auxiliary_weights[kF], "auxiliary weights", true);
  diagonal = call.input(slots.recurrent[kO], "recurrent weights").rank() == 1;

  if (x.type() != kFloat32) {
    arithmetic = x.type() == kInt8 ? Arithmetic::kInt8 : Arithmetic::kInt16;
  } else if (operand(slots.weights[kO]).type() != kFloat32) {
    arithmetic = Arithmetic::kHybrid;
  }
  OPDIFF_REQUIRE(!is_integer() || !both_ways, "the input must be float32, but is {}",
                 name_of(x.type()));
  OPDIFF_REQUIRE(!diagonal || (width == cells && !is_integer()),
                 "diagonal recurrent weights need float32 data and no narrower projection");
  cell_clip = attribute_of<float>(node, "cell_clip");
  projection_clip = attribute_of<float>(node, "proj_clip");
  OPDIFF_REQUIRE(cell_clip >= 0 && projection_clip >= 0,
                 "cell_clip and proj_clip must be at least 0, but are {} and {}", cell_clip,
                 projection_clip);
  element_count(Shape{steps, batch, 4, std::max(cells, width)});
  element_count(Shape{4, cells, width});
  check_operands(*this);
}

Shape LstmLayer::output_shape() const {
  Shape shape = operand(slots.x).shape();
  shape.back() = width;
  return shape;
}

bool LstmLayer::has_narrow_products() const {
  return arithmetic == Arithmetic::kInt8 && call.node.op_type == "tfl.LSTM" &&
         call.node.get("intermediates", Strings{}).size() == 3 * kGates.size();
}

const std::string& LstmLayer::intermediate(size_t k) const {
  const auto* names = call.node.find<Strings>("intermediates");
  OPDIFF_REQUIRE(names && (names->size() == 5 || has_narrow_products()),
                 "an int8 LSTM must have 5 intermediates, but has {}", names ? names->size() : 0);
  return names->at(k);
}

}  // namespace opdiff::tfl

#include "builder.h"

#include <tim/vx/ops/reshape.h>
#include <tim/vx/ops/simple_operations.h>

#include <algorithm>

namespace timvx {
namespace {

// The OpenVX driver's limit.
constexpr size_t kMostAxes = 6;

bool contains(const std::vector<int>& values, int value) {
  return std::find(values.begin(), values.end(), value) != values.end();
}

vx::DataType device_type(int type) {
  static const std::map<int, vx::DataType> types{
      {kFloat32, vx::DataType::FLOAT32}, {kFloat16, vx::DataType::FLOAT16},
      {kInt8, vx::DataType::INT8},       {kUint8, vx::DataType::UINT8},
      {kInt16, vx::DataType::INT16},     {kUint16, vx::DataType::UINT16},
      {kInt32, vx::DataType::INT32},     {kBool, vx::DataType::BOOL8}};
  require(types.count(type) > 0, "this element type");
  return types.at(type);
}

}  // namespace

vx::ShapeType device_shape(const Ints& shape) {
  return shape.empty() ? vx::ShapeType{1} : vx::ShapeType(shape.rbegin(), shape.rend());
}

void Builder::add_node(const Node& node, void (*map)(Builder&, const Node&)) {
  node_ = &node;
  is_folded_ = folds(node);
  map(*this, node);
}

Operand Builder::input(size_t slot) {
  const int value = node_->inputs.at(slot);
  if (is_folded_) return read(integers_.at(value));
  // Its result would have no scale, so TIM-VX would requantise.
  require(encoding_of(value) == Encoding{model_.values[value].type},
          "an operator between QuantizeLinear and DequantizeLinear");
  return read(value);
}

Constant Builder::constant_input(size_t slot, const std::string& what) const {
  const int value = node_->inputs.at(slot);
  const bool is_quantised = integers_.count(value) > 0;
  const int source = is_quantised ? integers_.at(value) : value;
  const Value& stored = model_.values[source];
  require(stored.is_constant, what + " that the model computes or is fed");
  Constant constant{is_quantised ? encoding_of(source) : Encoding{stored.type}, stored.shape,
                    stored.data};
  if (!is_quantised || is_folded_) return constant;
  return encoded(constant.reals(), constant.shape, {});
}

Encoding Builder::output_encoding(size_t slot) const { return encoding_of(destination(slot)); }

Operand Builder::output(size_t slot) { return write(destination(slot)); }

void Builder::quantize(const Node& node) {
  if (operands_.count(node.outputs[0]) > 0) return;  // folded into the node before
  require(model_.values[node.inputs[0]].type == kFloat32, "quantising data but float32");
  const int floats = node.inputs[0];
  const int integers = node.outputs[0];
  if (contains(model_.inputs, floats) && sole_quantiser(floats) && !leaves_device(integers)) {
    operands_[floats] = operands_[integers] =
        create(model_.values[floats].shape, encoding_of(integers), vx::INPUT);
  } else {
    add<vx::ops::DataConvert>({read(floats)}, {write(integers)});
  }
}

// The floats are made only once something needs them.
void Builder::dequantize(const Node& node) {
  require(model_.values[node.outputs[0]].type == kFloat32, "dequantising to a type but float32");
  require(encoding_of(node, node.inputs[0]) == encoding_of(node.inputs[0]),
          "integers that are read with another scale than they have");
  integers_[node.outputs[0]] = node.inputs[0];
  const bool is_computed =
      !model_.values[node.inputs[0]].is_constant && !contains(model_.inputs, node.inputs[0]);
  if (is_output(node.outputs[0]) && !is_computed) read(node.outputs[0]);
}

Operand Builder::port(int value) const {
  if (operands_.count(value) > 0) return operands_.at(value);
  return integers_.count(value) > 0 ? port(integers_.at(value)) : Operand{};
}

Operand Builder::temporary(const Ints& shape, const Encoding& encoding) {
  return create(shape, encoding, vx::TRANSIENT);
}

Operand Builder::constant(const Constant& constant) {
  return create(constant.shape, constant.encoding, vx::CONSTANT,
                constants_.emplace_back(constant.data).data());
}

Operand Builder::reshaped(const Operand& x, const Ints& shape) {
  if (x.shape == shape) return x;
  Operand y = temporary(shape, x.encoding);
  reshape(x, y);
  return y;
}

Operand Builder::converted(const Operand& x, const Encoding& encoding) {
  if (x.encoding == encoding) return x;
  Operand y = temporary(x.shape, encoding);
  add<vx::ops::DataConvert>({x}, {y});
  return y;
}

// TIM-VX's Reshape is a view, and does not requantise.
void Builder::reshape(const Operand& x, const Operand& y) {
  add<vx::ops::Reshape>({converted(x, y.encoding)}, {y}, device_shape(y.shape));
}

Operand Builder::create(const Ints& shape, const Encoding& encoding, vx::TensorAttribute role,
                        const void* data) {
  vx::TensorSpec spec(device_type(encoding.type), device_shape(shape), role);
  require(count_of(shape) > 0, "an empty tensor");
  require(shape.size() <= kMostAxes, "more than six axes");
  const bool is_plain =
      encoding.is_float() || encoding.type == kBool || encoding == Encoding{kInt32};
  if (!is_plain)
    spec.quantization_ = {vx::QuantType::ASYMMETRIC, encoding.scale, encoding.zero_point};
  Operand operand{graph_.CreateTensor(spec, data), shape, encoding};
  if (operand.tensor->GetId() == UINT32_MAX)
    throw std::runtime_error("TIM-VX cannot create a tensor");
  return operand;
}

Operand Builder::read(int value) {
  if (operands_.count(value) > 0) return operands_.at(value);
  const Value& form = model_.values[value];
  if (integers_.count(value) > 0) {
    add<vx::ops::DataConvert>({read(integers_.at(value))}, {write(value)});
    return operands_.at(value);
  }
  if (form.is_constant) return constant({encoding_of(value), form.shape, form.data});
  return operands_[value] = create(form.shape, encoding_of(value), vx::INPUT);
}

Operand Builder::write(int value) {
  return operands_[value] = create(model_.values[value].shape, encoding_of(value),
                                   leaves_device(value) ? vx::OUTPUT : vx::TRANSIENT);
}

bool Builder::is_output(int value) const { return contains(model_.outputs, value); }

bool Builder::leaves_device(int value) const {
  return is_output(value) ||
         std::any_of(model_.nodes.begin(), model_.nodes.end(), [&](const Node& node) {
           return node.op == "DequantizeLinear" && node.inputs[0] == value &&
                  is_output(node.outputs[0]);
         });
}

const Node* Builder::sole_quantiser(int value) const {
  const Node* found = nullptr;
  for (const Node& node : model_.nodes) {
    if (!contains(node.inputs, value)) continue;
    if (found != nullptr || node.op != "QuantizeLinear") return nullptr;
    found = &node;
  }
  return is_output(value) ? nullptr : found;
}

// All of its float data comes from DequantizeLinear, and all of its results go to QuantizeLinear.
bool Builder::folds(const Node& node) const {
  const bool is_recurrent = node.op == "LSTM" || node.op == "GRU";
  const size_t data_slots = is_recurrent || node.op == "Concat" ? node.inputs.size() : 1;
  for (size_t slot = 0; slot < data_slots; ++slot) {
    const bool is_bias_or_lengths = is_recurrent && (slot == 3 || slot == 4);
    if (has(node.inputs, slot) && !is_bias_or_lengths && integers_.count(node.inputs[slot]) == 0)
      return false;
  }
  return std::all_of(node.outputs.begin(), node.outputs.end(),
                     [&](int value) { return value < 0 || sole_quantiser(value) != nullptr; });
}

int Builder::destination(size_t slot) const {
  const int value = node_->outputs.at(slot);
  return is_folded_ ? sole_quantiser(value)->outputs[0] : value;
}

Encoding Builder::encoding_of(const Node& node, int integers) const {
  const auto scalar = [&](size_t slot) {
    const Value& value = model_.values[node.inputs[slot]];
    require(value.is_constant && count_of(value.shape) == 1,
            "quantisation but by one constant scale");
    return Constant{{value.type}, value.shape, value.data}.reals()[0];
  };
  return {model_.values[integers].type, static_cast<float>(scalar(1)),
          has(node.inputs, 2) ? static_cast<int>(scalar(2)) : 0};
}

// In TIM-VX the scale belongs to the tensor, and in ONNX to the node that writes or reads it.
Encoding Builder::encoding_of(int value) const {
  const bool is_given = model_.values[value].is_constant || contains(model_.inputs, value);
  for (const Node& node : model_.nodes) {
    if ((node.op == "QuantizeLinear" && node.outputs[0] == value) ||
        (node.op == "DequantizeLinear" && node.inputs[0] == value && is_given))
      return encoding_of(node, value);
  }
  return {model_.values[value].type};
}

}  // namespace timvx

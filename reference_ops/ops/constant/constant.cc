#include "reference_ops/core/gather.h"
#include "reference_ops/ops/quantize/affine.h"

namespace opdiff {
namespace {

Tensors constant(const Invocation& call) {
  const Node& node = call.node;
  OPDIFF_REQUIRE(node.attributes.size() == 1, "it must have exactly 1 attribute, but has {}",
                 node.attributes.size());
  if (const auto* value = node.find<Tensor>("value")) return {*value};
  if (const auto* value = node.find<Tensor>("sparse_value")) return {*value};
  if (const auto* value = node.find<int64_t>("value_int"))
    return {Tensor::list({*value}).reshaped({})};
  if (const auto* values = node.find<Ints>("value_ints")) return {Tensor::list(*values)};
  if (const auto* value = node.find<float>("value_float")) {
    return {Tensor::from_reals(ElementType::kFloat32, {}, {*value})};
  }
  const auto* values = node.find<Floats>("value_floats");
  if (!values) fail("string tensors are not supported");
  return {Tensor::from_reals(ElementType::kFloat32, {std::ssize(*values)},
                             {values->begin(), values->end()})};
}

const Tensor& fill_value(const Node& node) {
  const auto& value = attribute_of<Tensor>(node, "value");
  OPDIFF_REQUIRE(value.size() == 1, "value must have 1 element, but has {}", value.size());
  return value;
}

Tensors infer_constant_of_shape(const Invocation& call) {
  const ElementType type = fill_value(call.node).type();
  return {Tensor::placeholder(type, call.list_input(0))};
}

Tensors constant_of_shape(const Invocation& call) {
  const Tensor value = fill_value(call.node).reshaped({});
  return {broadcast_to(value, call.list_input(0))};
}

Tensors tflite_shape(const Invocation& call) {
  return {Tensor::list(call.input(0).shape(), tfl::output_type(call))};
}

Tensors evaluate_shape(const Invocation& call) {
  const Shape& lengths = call.input(0).shape();
  const int64_t rank = std::ssize(lengths);
  const auto edge = [&](int64_t given) {
    return lengths.begin() + std::clamp<int64_t>(given < 0 ? given + rank : given, 0, rank);
  };
  const auto start = edge(attribute_of<int64_t>(call.node, "start"));
  return {Tensor::list({start, std::max(start, edge(call.node.get("end", rank)))})};
}

Tensors evaluate_size(const Invocation& call) {
  return {Tensor::list({call.input(0).size()}).reshaped({})};
}

Tensors infer_eye_like(const Invocation& call) {
  const Tensor& input = call.input(0);
  OPDIFF_REQUIRE(input.rank() == 2, "input must have rank 2, but has shape {}",
                 to_text(input.shape()));
  const auto* dtype = call.node.find<int64_t>("dtype");
  const Tensor eye =
      Tensor::placeholder(dtype ? type_numbered(*dtype) : input.type(), input.shape());
  if (eye.type() != ElementType::kBool) require_number(eye, "the output");
  return {eye};
}

Tensors eye_like(const Invocation& call) {
  const Tensor form = infer_eye_like(call)[0];
  const int64_t columns = form.shape()[1];
  const int64_t k = std::clamp(attribute_of<int64_t>(call.node, "k"), -kMaxElements, kMaxElements);
  Tensor eye(form.type(), form.shape());
  for (int64_t row = std::max<int64_t>(-k, 0); row < form.shape()[0] && row + k < columns; ++row)
    eye.set_real(row * columns + row + k, 1);
  return {eye};
}

}  // namespace

Operators constant_operators() {
  using enum OperandRole;
  return {
      {.op_type = "Constant",
       .family = "constant",
       .kind = OperatorKind::kConstant,
       .attributes = {{"value"},
                      {"sparse_value", 11},
                      {"value_int", 12},
                      {.name = "value_ints", .since = 12, .layout = AttributeLayout::kList},
                      {"value_float", 12},
                      {.name = "value_floats", .since = 12, .layout = AttributeLayout::kList},
                      {"value_string", 12},
                      {.name = "value_strings", .since = 12, .layout = AttributeLayout::kList}},
       .infer = constant,
       .evaluate = constant},
      {.op_type = "ConstantOfShape",
       .since = 9,
       .family = "constant",
       .kind = OperatorKind::kConstant,
       .inputs = {{"input", kSetting}},
       .attributes = {{.name = "value", .default_value = Tensor(ElementType::kFloat32, {1})}},
       .infer = infer_constant_of_shape,
       .evaluate = constant_of_shape},
      {.op_type = "Shape",
       .family = "constant",
       .kind = OperatorKind::kConstant,
       .inputs = {{"data", kUnread}},
       .attributes = {{.name = "start", .since = 15, .default_value = 0}, {"end", 15}},
       .infer = evaluate_shape,
       .evaluate = evaluate_shape},
      {.op_type = "Size",
       .family = "constant",
       .kind = OperatorKind::kConstant,
       .inputs = {{"data", kUnread}},
       .infer = evaluate_size,
       .evaluate = evaluate_size},
      {.op_type = "EyeLike",
       .since = 9,
       .family = "constant",
       .kind = OperatorKind::kConstant,
       .inputs = {{"input", kUnread}},
       .attributes = {{"dtype"}, {.name = "k", .default_value = 0}},
       .infer = infer_eye_like,
       .evaluate = eye_like},
      {.op_type = "tfl.SHAPE",
       .family = "constant",
       .kind = OperatorKind::kConstant,
       .inputs = {{"input", kUnread}},
       .attributes = {{"out_type"}},
       .infer = tflite_shape,
       .evaluate = tflite_shape},
  };
}

}  // namespace opdiff

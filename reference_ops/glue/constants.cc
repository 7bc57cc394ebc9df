#include "reference_ops/core/gather.h"
#include "reference_ops/glue/glue.h"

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

Tensors constant_of_shape(const Invocation& call) {
  const Tensor value = call.node.get("value", Tensor(ElementType::kFloat32, {1}));
  OPDIFF_REQUIRE(value.size() == 1, "value must have 1 element, but has {}", value.size());
  return {broadcast_to(value.reshaped({}), call.list_input(0, "input"))};
}

Tensors shape(const Invocation& call) {
  const Shape& lengths = call.input(0, "data").shape();
  const int64_t rank = std::ssize(lengths);
  const auto edge = [&](std::string_view name, int64_t otherwise) {
    const int64_t given = call.node.get(name, otherwise);
    return lengths.begin() + std::clamp<int64_t>(given < 0 ? given + rank : given, 0, rank);
  };
  const auto start = edge("start", 0);
  return {Tensor::list({start, std::max(start, edge("end", rank))})};
}

}  // namespace

Operators constant_operators() {
  // None of these copies an element of an input, so their results are exact.
  return {
      {"Constant",
       1,
       0,
       1,
       {{"value"},
        {"sparse_value", 11},
        {"value_int", 12},
        {"value_ints", 12},
        {"value_float", 12},
        {"value_floats", 12},
        {"value_string", 12},
        {"value_strings", 12}},
       constant,
       nullptr,
       0},
      {"ConstantOfShape", 9, 1, 1, {{"value"}}, constant_of_shape, nullptr, 0},
      {"Shape", 1, 1, 1, {{"start", 15}, {"end", 15}}, shape, nullptr, 0},
  };
}

}  // namespace opdiff

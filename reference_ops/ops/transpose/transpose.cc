#include "reference_ops/ops/transpose/transpose.h"

#include "reference_ops/core/gather.h"

namespace opdiff {
namespace {

Tensors evaluate_transpose(const Invocation& call) {
  const Tensor& data = call.input(0);
  require_type_since(data, transpose_opset_for(data.type()), call.opset);
  return {transpose(data, call.node.get("perm", reversed_axes(data.rank())))};
}

Tensors evaluate_tflite_transpose(const Invocation& call) {
  const Tensor& data = call.input(0);
  Ints perm = call.list_input(1);
  for (int64_t& axis : perm) axis = resolve_axis(axis, data.rank(), "perm");
  return {transpose(data, perm)};
}

}  // namespace

Tensor transpose(const Tensor& data, const Ints& perm) {
  Ints sorted = perm;
  std::ranges::sort(sorted);
  OPDIFF_REQUIRE(sorted == iota(data.rank()),
                 "perm must hold each axis of shape {} once, counted from 0, but is {}",
                 to_text(data.shape()), to_text(perm));
  const Ints data_strides = row_major_strides(data.shape());
  Shape shape;
  Ints strides;
  for (const int64_t axis : perm) {
    shape.push_back(data.shape()[axis]);
    strides.push_back(data_strides[axis]);
  }
  return gather_strided(data, shape, 0, strides);
}

Ints reversed_axes(int64_t rank) {
  Ints axes = iota(rank);
  std::ranges::reverse(axes);
  return axes;
}

int transpose_opset_for(ElementType type) {
  // Types are numbered in the order in which ONNX gained them.
  if (type >= ElementType::kFloat6E2m3) return INT_MAX;
  if (type >= ElementType::kUint2) return 25;
  if (type == ElementType::kFloat8E8m0) return 24;
  if (type == ElementType::kFloat4E2m1) return 23;
  if (type > ElementType::kBfloat16) return 21;
  return type == ElementType::kBfloat16 ? 13 : 1;
}

Operators transpose_operators() {
  using enum OperandRole;
  return {
      copying({.op_type = "Transpose",
               .family = "transpose",
               .inputs = {{"data", kMoved}},
               .attributes = {{.name = "perm", .layout = AttributeLayout::kPerAxis}},
               .evaluate = evaluate_transpose,
               .keeps_quantization = true}),
      copying({.op_type = "tfl.TRANSPOSE",
               .family = "transpose",
               .inputs = {{"input", kMoved}, {"perm", kSetting}},
               .evaluate = evaluate_tflite_transpose}),
  };
}

}  // namespace opdiff

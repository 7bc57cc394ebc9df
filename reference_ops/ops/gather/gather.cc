#include "reference_ops/core/gather.h"

#include "reference_ops/ops/gather/indexing.h"
#include "reference_ops/schema/lowering.h"

namespace opdiff {
namespace {

Tensors evaluate_gather(const Invocation& call) {
  const Tensor& data = call.input(0);
  const Tensor& indices = call.input(1);
  require_type(indices, "indices", {ElementType::kInt32, ElementType::kInt64});
  const int64_t axis = resolve_axis(attribute_of<int64_t>(call.node, "axis"), data.rank(), "axis");
  const int64_t length = data.shape()[axis];
  Shape shape = data.shape();
  shape.insert(shape.erase(shape.begin() + axis), indices.shape().begin(), indices.shape().end());
  if (!indices.has_elements()) return {Tensor::placeholder(data.type(), shape)};
  Ints picks = indices.ints();
  for (int64_t& pick : picks) pick = resolve_index(pick, length);
  return {gather_along(data, axis, picks).reshaped(shape)};
}

Tensors gather_elements(const Invocation& call) {
  const Tensor& data = call.input(0);
  const Tensor& indices = call.input(1);
  const int64_t axis = element_index_axis(call);
  if (!indices.has_elements()) return {Tensor::placeholder(data.type(), indices.shape())};
  const Ints picks = indexed_elements(data.shape(), indices, axis);
  return {gather_along(data.reshaped({data.size()}), 0, picks).reshaped(indices.shape())};
}

Tensors gather_nd(const Invocation& call) {
  const Tensor& data = call.input(0);
  const Tensor& indices = call.input(1);
  const IndexedSlices slices(data.shape(), indices, attribute_of<int64_t>(call.node, "batch_dims"));
  if (!indices.has_elements()) return {Tensor::placeholder(data.type(), slices.shape)};
  const Tensor rows = data.reshaped({slices.count, slices.length});
  return {gather_along(rows, 0, slices.picks()).reshaped(slices.shape)};
}

Tensors evaluate_tflite_gather(const Invocation& call) {
  return tfl::run_as_onnx(call, "Gather", {call.input(0), call.input(1)},
                          {{"axis", attribute_of<int64_t>(call.node, "axis")}});
}

// Unlike ONNX's, these indices may be narrow, and cannot count from the end.
Tensors tflite_gather_nd(const Invocation& call) {
  using enum ElementType;
  const Tensor& given = call.input(1);
  require_type(given, "indices", {kInt16, kInt32, kInt64});
  Tensor indices = Tensor::placeholder(kInt64, given.shape());
  if (given.has_elements()) {
    for (const int64_t index : given.ints())
      OPDIFF_REQUIRE(index >= 0, "an index must not be negative, but one is {}", index);
    indices = Tensor::from_ints(kInt64, given.shape(), given.ints());
  }
  return tfl::run_as_onnx(call, "GatherND", {call.input(0), indices});
}

}  // namespace

Operators gather_operators() {
  using enum OperandRole;
  return {
      copying({.op_type = "Gather",
               .family = "gather",
               .inputs = {{"data", kMoved}, {"indices", kIndex}},
               .attributes = {{.name = "axis", .default_value = 0}},
               .evaluate = evaluate_gather,
               .keeps_quantization = true}),
      copying({.op_type = "GatherElements",
               .since = 11,
               .family = "gather",
               .inputs = {{"data", kMoved}, {"indices", kIndex}},
               .attributes = {{.name = "axis", .default_value = 0}},
               .evaluate = gather_elements}),
      copying({.op_type = "GatherND",
               .since = 11,
               .family = "gather",
               .inputs = {{"data", kMoved}, {"indices", kIndex}},
               .attributes = {{.name = "batch_dims", .since = 12, .default_value = 0}},
               .evaluate = gather_nd}),
      copying({.op_type = "tfl.GATHER",
               .family = "gather",
               .inputs = {{"params", kMoved}, {"indices", kIndex}},
               .attributes = {{.name = "axis", .default_value = 0}},
               .evaluate = evaluate_tflite_gather}),
      copying({.op_type = "tfl.GATHER_ND",
               .family = "gather",
               .inputs = {{"params", kMoved}, {"indices", kIndex}},
               .evaluate = tflite_gather_nd}),
  };
}

}  // namespace opdiff



#include "reference_ops/core/gather.h"
#include "reference_ops/tflite/as_onnx.h"
#include "reference_ops/tflite/operators.h"
#include "reference_ops/tflite/quantized.h"

namespace opdiff::tfl {
namespace {

int64_t single_int(const Invocation& call, size_t slot, std::string_view name) {
  const Tensor& tensor = call.input(slot, name);
  OPDIFF_REQUIRE(tensor.size() == 1, "{} must have 1 element, but has {}", name, tensor.size());
  return tensor.int_at(0);
}

Attributes own_axis(const Invocation& call) {
  return {{"axis", call.node.get<int64_t>("axis", 0)}};
}

Tensor with_axis(const Invocation& call, const Tensor& data, int64_t axis) {
  return run_as_onnx(call, "Unsqueeze", {data, Tensor::list({axis})})[0];
}

// The runtimes differ on inputs that would need rescaling.
Tensors parts_to_join(const Invocation& call) {
  Tensors parts;
  for (size_t slot = 0; slot < call.inputs.size(); ++slot) {
    parts.push_back(call.input(slot, "values"));
    OPDIFF_REQUIRE(!has_quantized_output(call) ||
                       call.graph.declaration(call.node.inputs[slot]).quantization ==
                           call.graph.declaration(call.node.outputs[0]).quantization,
                   "input '{}' must be quantised like the output, but is not",
                   call.node.inputs[slot]);
  }
  return parts;
}

Tensors reshape(const Invocation& call) {
  const Tensor* given = call.optional_input(1);
  const Tensor shape =
      given && given->rank() == 1 ? *given : Tensor::list(call.node.get<Ints>("new_shape", {}));
  return run_as_onnx(call, "Reshape", {call.input(0, "input"), shape}, {{"allowzero", int64_t{1}}});
}

Tensors squeeze(const Invocation& call) {
  Tensors inputs{call.input(0, "input")};
  if (const auto* axes = call.node.find<Ints>("squeeze_dims"))
    inputs.push_back(Tensor::list(*axes));
  return run_as_onnx(call, "Squeeze", inputs);
}

Tensors expand_dims(const Invocation& call) {
  return {with_axis(call, call.input(0, "input"), single_int(call, 1, "axis"))};
}

Tensors concatenate(const Invocation& call) {
  return run_as_onnx(call, "Concat", parts_to_join(call), own_axis(call));
}

Tensors pack(const Invocation& call) {
  Tensors parts = parts_to_join(call);
  for (Tensor& part : parts) part = with_axis(call, part, call.node.get<int64_t>("axis", 0));
  return run_as_onnx(call, "Concat", parts, own_axis(call));
}

Tensors split_into(const Invocation& call, const Tensor& data, int64_t axis, const Ints& lengths) {
  return run_as_onnx(call, "Split", {data, Tensor::list(lengths)}, {{"axis", axis}},
                     call.node.outputs.size());
}

Tensors split(const Invocation& call) {
  const Tensor& data = call.input(1, "value");
  const int64_t axis = resolve_axis(single_int(call, 0, "axis"), data.rank(), "axis");
  const int64_t parts = std::ssize(call.node.outputs);
  return split_into(call, data, axis,
                    Ints(parts, data.shape()[axis] / std::max<int64_t>(parts, 1)));
}

Tensors split_by_sizes(const Invocation& call) {
  const Tensor& data = call.input(0, "value");
  const int64_t axis = resolve_axis(single_int(call, 2, "axis"), data.rank(), "axis");
  Ints lengths = call.list_input(1, "size_splits");
  int64_t rest = data.shape()[axis];
  for (const int64_t length : lengths) rest -= std::clamp<int64_t>(length, 0, kMaxElements);
  if (const auto open = std::ranges::find(lengths, -1); open != lengths.end()) *open = rest;
  return split_into(call, data, axis, lengths);
}

Tensors unpack(const Invocation& call) {
  const Tensor& data = call.input(0, "value");
  const int64_t axis = resolve_axis(call.node.get<int64_t>("axis", 0), data.rank(), "axis");
  Shape shape = data.shape();
  shape.erase(shape.begin() + axis);
  Tensors parts = split_into(call, data, axis, Ints(call.node.outputs.size(), 1));
  for (Tensor& part : parts) part = part.reshaped(shape);
  return parts;
}

Tensors gather(const Invocation& call) {
  return run_as_onnx(call, "Gather", {call.input(0, "params"), call.input(1, "indices")},
                     own_axis(call));
}

Tensors reverse(const Invocation& call) {
  Tensor data = call.input(0, "input");
  for (const int64_t axis :
       resolve_distinct_axes(call.list_input(1, "axis"), data.rank(), "axis")) {
    Ints picks = iota(data.shape()[axis]);
    std::ranges::reverse(picks);
    data = gather_along(data, axis, picks);
  }
  return {data};
}

Tensors shape(const Invocation& call) {
  return {Tensor::list(call.input(0, "input").shape(), output_type(call))};
}

Tensors fill(const Invocation& call) {
  return {broadcast_to(call.input(1, "value").reshaped({}), call.list_input(0, "dims"))};
}

}  // namespace

Operators shaping_operators() {
  return {
      {"tfl.RESHAPE", 1, 2, 1, {{"new_shape"}}, reshape},
      {"tfl.SQUEEZE", 1, 1, 1, {{"squeeze_dims"}}, squeeze},
      {"tfl.EXPAND_DIMS", 1, 2, 1, {}, expand_dims},
      {"tfl.CONCATENATION", 1, kAnyNumber, 1, {{"axis"}}, concatenate, nullptr, kAnyNumber},
      {"tfl.PACK", 1, kAnyNumber, 1, {{"values_count"}, {"axis"}}, pack, nullptr, kAnyNumber},
      {"tfl.SPLIT", 1, 2, kAnyNumber, {{"num_splits"}}, split, nullptr, 1, 1},
      {"tfl.SPLIT_V", 1, 3, kAnyNumber, {{"num_splits"}}, split_by_sizes},
      {"tfl.UNPACK", 1, 1, kAnyNumber, {{"num"}, {"axis"}}, unpack},
      {"tfl.GATHER", 1, 2, 1, {{"axis"}}, gather},
      {"tfl.REVERSE_V2", 1, 2, 1, {}, reverse},
      {"tfl.SHAPE", 1, 1, 1, {}, shape, nullptr, 0},
      {"tfl.FILL", 1, 2, 1, {}, fill, nullptr, 1, 1},
  };
}

}  // namespace opdiff::tfl

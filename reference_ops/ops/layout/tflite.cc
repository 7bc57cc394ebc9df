#include "reference_ops/core/gather.h"
#include "reference_ops/interpreter/copy_bounds.h"
#include "reference_ops/ops/quantize/affine.h"
#include "reference_ops/schema/lowering.h"
#include "reference_ops/schema/registry.h"

namespace opdiff::tfl {
namespace {

int64_t axis_input(const Invocation& call, size_t slot) {
  const Tensor& tensor = call.input(slot);
  OPDIFF_REQUIRE(tensor.size() == 1, "axis must have 1 element, but has {}", tensor.size());
  return tensor.int_at(0);
}

Attributes own_axis(const Invocation& call) {
  return {{"axis", attribute_of<int64_t>(call.node, "axis")}};
}

Tensor with_axis(const Invocation& call, const Tensor& data, int64_t axis) {
  return run_as_onnx(call, "Unsqueeze", {data, Tensor::list({axis})})[0];
}

bool needs_rescaling(const Invocation& call, size_t slot) {
  return has_quantized_output(call) && call.node.has_input(slot) &&
         call.graph.declaration(call.node.inputs[slot]).quantization !=
             call.graph.declaration(call.node.outputs[0]).quantization;
}

// Only LiteRT's CONCATENATION of uint8 rescales. Elsewhere the runtimes refuse such an input, or
// copy it and so change its meaning.
Tensor part_to_join(const Invocation& call, size_t slot, bool can_rescale) {
  const Tensor& part = call.input(slot);
  if (!needs_rescaling(call, slot)) return part;
  OPDIFF_REQUIRE(can_rescale && part.type() == ElementType::kUint8 &&
                     output_type(call) == ElementType::kUint8 && !is_micro(profile_of(call)),
                 "input '{}' must be quantised like the output, but is not",
                 call.node.inputs[slot]);
  const Affine in = Affine::of_input(call, slot);
  const Affine out = Affine::of_output(call);
  if (!part.has_elements()) return part;
  const float ratio = in.scale * (1 / out.scale);
  const float offset = static_cast<float>(-in.zero_point) * ratio;
  Ints values = part.ints();
  for (int64_t& q : values) q = out.from_steps(std::round(static_cast<float>(q) * ratio + offset));
  return Tensor::from_ints(out.type, part.shape(), values);
}

Tensors reshape(const Invocation& call) {
  const Tensor* given = call.optional_input(1);
  const Tensor shape =
      given && given->rank() == 1 ? *given : Tensor::list(call.node.get<Ints>("new_shape", {}));
  return run_as_onnx(call, "Reshape", {call.input(0), shape}, {{"allowzero", int64_t{1}}});
}

Tensors squeeze(const Invocation& call) {
  Tensors inputs{call.input(0)};
  if (const auto* axes = call.node.find<Ints>("squeeze_dims"))
    inputs.push_back(Tensor::list(*axes));
  return run_as_onnx(call, "Squeeze", inputs);
}

Tensors expand_dims(const Invocation& call) {
  return {with_axis(call, call.input(0), axis_input(call, 1))};
}

Tensors concatenate(const Invocation& call) {
  Tensors parts;
  for (size_t slot = 0; slot < call.inputs.size(); ++slot)
    parts.push_back(part_to_join(call, slot, true));
  return run_as_onnx(call, "Concat", parts, own_axis(call));
}

// Bounds each part in the output's quantisation, and then joins those as ONNX does.
Bounds bound_concatenation(const BoundInvocation& bounding) {
  const Invocation& call = bounding.call;
  const Node node{"Concat", {}, {}, own_axis(call)};
  Invocation joining{node, call.graph, kOpsetOfTflite, call.options, {}};
  BoundInvocation of_parts{joining, {}, bounding.precision};
  Bounds rescaled(call.inputs.size());
  for (size_t slot = 0; slot < call.inputs.size(); ++slot) {
    const Tensor nominal = part_to_join(call, slot, true);
    const Bound* part = bounding.inputs[slot];
    if (needs_rescaling(call, slot)) {
      rescaled[slot] = {nominal, bound_result(call, real_input(bounding, slot)).ranges()};
      part = &rescaled[slot];
    }
    of_parts.inputs.push_back(part);
    joining.inputs.push_back(&part->nominal());
  }
  return bound_copies(operator_named(node.op_type), of_parts);
}

Tensors pack(const Invocation& call) {
  const int64_t axis = attribute_of<int64_t>(call.node, "axis");
  Tensors parts;
  for (size_t slot = 0; slot < call.inputs.size(); ++slot)
    parts.push_back(with_axis(call, part_to_join(call, slot, false), axis));
  return run_as_onnx(call, "Concat", parts, own_axis(call));
}

Tensors split_into(const Invocation& call, const Tensor& data, int64_t axis, const Ints& lengths) {
  return run_as_onnx(call, "Split", {data, Tensor::list(lengths)}, {{"axis", axis}},
                     call.node.outputs.size());
}

Tensors split_evenly(const Invocation& call) {
  const Tensor& data = call.input(1);
  const int64_t axis = resolve_axis(axis_input(call, 0), data.rank(), "axis");
  const int64_t parts = std::ssize(call.node.outputs);
  return split_into(call, data, axis,
                    Ints(parts, data.shape()[axis] / std::max<int64_t>(parts, 1)));
}

Tensors split_by_sizes(const Invocation& call) {
  const Tensor& data = call.input(0);
  const int64_t axis = resolve_axis(axis_input(call, 2), data.rank(), "axis");
  Ints lengths = call.list_input(1);
  int64_t rest = data.shape()[axis];
  for (const int64_t length : lengths) rest -= std::clamp<int64_t>(length, 0, kMaxElements);
  if (const auto open = std::ranges::find(lengths, -1); open != lengths.end()) *open = rest;
  return split_into(call, data, axis, lengths);
}

Tensors unpack(const Invocation& call) {
  const Tensor& data = call.input(0);
  const int64_t axis = resolve_axis(attribute_of<int64_t>(call.node, "axis"), data.rank(), "axis");
  Shape shape = data.shape();
  shape.erase(shape.begin() + axis);
  Tensors parts = split_into(call, data, axis, Ints(call.node.outputs.size(), 1));
  for (Tensor& part : parts) part = part.reshaped(shape);
  return parts;
}

Tensors reverse(const Invocation& call) {
  Tensor data = call.input(0);
  for (const int64_t axis : resolve_distinct_axes(call.list_input(1), data.rank(), "axis")) {
    Ints picks = iota(data.shape()[axis]);
    std::ranges::reverse(picks);
    data = gather_along(data, axis, picks);
  }
  return {data};
}

Tensors fill(const Invocation& call) {
  return {broadcast_to(call.input(1).reshaped({}), call.list_input(0))};
}

}  // namespace

Operators layout_operators() {
  using enum OperandRole;
  const AttributeRule axis{.name = "axis", .default_value = 0};
  return {
      copying({.op_type = "tfl.RESHAPE",
               .family = "layout",
               .inputs = {{"input", kMoved}, {"shape", kSetting, Arity::kOptional}},
               .attributes = {{.name = "new_shape", .layout = AttributeLayout::kList}},
               .evaluate = reshape}),
      copying({.op_type = "tfl.SQUEEZE",
               .family = "layout",
               .inputs = {{"input", kMoved}},
               .attributes = {{.name = "squeeze_dims", .layout = AttributeLayout::kList}},
               .evaluate = squeeze}),
      copying({.op_type = "tfl.EXPAND_DIMS",
               .family = "layout",
               .inputs = {{"input", kMoved}, {"axis", kSetting}},
               .evaluate = expand_dims}),
      copying({.op_type = "tfl.CONCATENATION",
               .family = "layout",
               .inputs = {{"values", kMoved, Arity::kVariadic}},
               .attributes = {axis},
               .evaluate = concatenate,
               .bound = bound_concatenation}),
      copying({.op_type = "tfl.PACK",
               .family = "layout",
               .inputs = {{"values", kMoved, Arity::kVariadic}},
               .attributes = {{"values_count"}, axis},
               .evaluate = pack}),
      copying({.op_type = "tfl.SPLIT",
               .family = "layout",
               .inputs = {{"axis", kSetting}, {"value", kMoved}},
               .max_outputs = kAnyNumber,
               .attributes = {{"num_splits"}},
               .evaluate = split_evenly}),
      copying({.op_type = "tfl.SPLIT_V",
               .family = "layout",
               .inputs = {{"value", kMoved}, {"size_splits", kSetting}, {"axis", kSetting}},
               .max_outputs = kAnyNumber,
               .attributes = {{"num_splits"}},
               .evaluate = split_by_sizes}),
      copying({.op_type = "tfl.UNPACK",
               .family = "layout",
               .inputs = {{"value", kMoved}},
               .max_outputs = kAnyNumber,
               .attributes = {{"num"}, axis},
               .evaluate = unpack}),
      copying({.op_type = "tfl.REVERSE_V2",
               .family = "layout",
               .inputs = {{"input", kMoved}, {"axis", kSetting}},
               .evaluate = reverse}),
      copying({.op_type = "tfl.FILL",
               .family = "layout",
               .inputs = {{"dims", kSetting}, {"value", kMoved}},
               .evaluate = fill}),
  };
}

}  // namespace opdiff::tfl

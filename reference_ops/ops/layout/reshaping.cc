#include "reference_ops/core/collections.h"
#include "reference_ops/schema/operator.h"

namespace opdiff {
namespace {

constexpr Reading kEmptyAxesSqueezeAll{
    "empty_axes_squeeze_all", true,
    "an empty list of axes squeezes every axis of length 1, not none", [](const Invocation& call) {
      const Tensor* axes = call.optional_input(1);
      return axes ? axes->size() == 0 : call.node.get<Ints>("axes", {0}).empty();
    }};

Tensors identity(const Invocation& call) { return {call.input(0)}; }

Tensors squeeze(const Invocation& call) {
  const Tensor& data = call.input(0);
  std::optional<Ints> given = call.list_parameter(1);
  if (given && given->empty() && call.reads(kEmptyAxesSqueezeAll)) given.reset();
  const Ints axes = resolve_distinct_axes(given.value_or(Ints{}), data.rank(), "axes");
  Shape shape;
  for (int64_t axis = 0; axis < data.rank(); ++axis) {
    const int64_t length = data.shape()[axis];
    OPDIFF_REQUIRE(length == 1 || !contains(axes, axis),
                   "axis {} must have length 1 to be squeezed, but has {}", axis, length);
    if (given ? !contains(axes, axis) : length != 1) shape.push_back(length);
  }
  return {data.reshaped(shape)};
}

Tensors unsqueeze(const Invocation& call) {
  const Tensor& data = call.input(0);
  // ONNX's own function for AffineGrid gives one axis as a scalar.
  const Tensor* list = call.optional_input(1);
  const bool is_scalar =
      list && list->rank() == 0 && list->type() == ElementType::kInt64 && call.opset >= 13;
  const std::optional<Ints> given = is_scalar ? list->ints() : call.list_parameter(1);
  if (!given) fail("axes is required, but absent");
  Ints axes = resolve_distinct_axes(*given, data.rank() + std::ssize(*given), "axes");
  std::ranges::sort(axes);
  Shape shape = data.shape();
  for (const int64_t axis : axes) shape.insert(shape.begin() + axis, 1);
  return {data.reshaped(shape)};
}

Tensors reshape(const Invocation& call) {
  const Tensor& data = call.input(0);
  const std::optional<Ints> given = call.list_parameter(1);
  if (!given) fail("shape is required, but absent");
  Shape shape = *given;
  const bool zero_copies = !flag_of(call.node, "allowzero");
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis] != 0 || !zero_copies) continue;
    OPDIFF_REQUIRE(axis < data.rank(), "shape {} copies axis {}, but the data has rank {}",
                   to_text(*given), axis, data.rank());
    shape[axis] = data.shape()[axis];
  }
  if (const auto inferred = std::ranges::find(shape, -1); inferred != shape.end()) {
    *inferred = 1;
    const int64_t rest = element_count(shape);
    OPDIFF_REQUIRE(rest > 0 && data.size() % rest == 0, "shape {} does not fit data of shape {}",
                   to_text(*given), to_text(data.shape()));
    *inferred = data.size() / rest;
  }
  return {data.reshaped(shape)};
}

Tensors flatten(const Invocation& call) {
  const Tensor& data = call.input(0);
  auto axis = attribute_of<int64_t>(call.node, "axis");
  if (axis != data.rank()) axis = resolve_axis(axis, data.rank(), "axis");
  const std::span shape(data.shape());
  return {data.reshaped({element_count(shape.first(axis)), element_count(shape.subspan(axis))})};
}

}  // namespace

Operators reshaping_operators() {
  using enum OperandRole;
  const AttributeRule axes{.name = "axes", .until = 12, .layout = AttributeLayout::kList};
  return {
      copying({.op_type = "Identity",
               .family = "layout",
               .inputs = {{"input", kMoved}},
               .evaluate = identity,
               .keeps_quantization = true}),
      copying({.op_type = "Squeeze",
               .family = "layout",
               .inputs = {{"data", kMoved}, {"axes", kSetting, Arity::kOptional, 13}},
               .attributes = {axes},
               .readings = {&kEmptyAxesSqueezeAll},
               .evaluate = squeeze,
               .keeps_quantization = true}),
      copying({.op_type = "Unsqueeze",
               .family = "layout",
               .inputs = {{"data", kMoved}, {"axes", kSetting, Arity::kRequired, 13}},
               .attributes = {axes},
               .evaluate = unsqueeze,
               .keeps_quantization = true}),
      copying({.op_type = "Reshape",
               .family = "layout",
               .inputs = {{"data", kMoved}, {"shape", kSetting, Arity::kRequired, 5}},
               .attributes = {{.name = "shape", .until = 4, .layout = AttributeLayout::kList},
                              {.name = "allowzero", .since = 14, .default_value = 0}},
               .evaluate = reshape,
               .keeps_quantization = true}),
      copying({.op_type = "Flatten",
               .family = "layout",
               .inputs = {{"input", kMoved}},
               .attributes = {{.name = "axis", .default_value = 1}},
               .evaluate = flatten}),
  };
}

}  // namespace opdiff

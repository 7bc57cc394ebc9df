#include "reference_ops/core/collections.h"
#include "reference_ops/glue/glue.h"

namespace opdiff {
namespace {

Tensors identity(const Invocation& call) { return {call.input(0, "input")}; }

Tensors squeeze(const Invocation& call) {
  const Tensor& data = call.input(0, "data");
  std::optional<Ints> given = call.list_parameter(1, "axes", 13);
  if (given && given->empty() && call.reads(Reading::kEmptyAxesSqueezeAll)) given.reset();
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
  const Tensor& data = call.input(0, "data");
  const std::optional<Ints> given = call.list_parameter(1, "axes", 13);
  if (!given) fail("axes is required, but absent");
  Ints axes = resolve_distinct_axes(*given, data.rank() + std::ssize(*given), "axes");
  std::ranges::sort(axes);
  Shape shape = data.shape();
  for (const int64_t axis : axes) shape.insert(shape.begin() + axis, 1);
  return {data.reshaped(shape)};
}

Tensors reshape(const Invocation& call) {
  const Tensor& data = call.input(0, "data");
  const std::optional<Ints> given = call.list_parameter(1, "shape", 5);
  if (!given) fail("shape is required, but absent");
  Shape shape = *given;
  const bool zero_copies = call.node.get<int64_t>("allowzero", 0) == 0;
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
  const Tensor& data = call.input(0, "input");
  auto axis = call.node.get<int64_t>("axis", 1);
  if (axis != data.rank()) axis = resolve_axis(axis, data.rank(), "axis");
  const std::span shape(data.shape());
  return {data.reshaped({element_count(shape.first(axis)), element_count(shape.subspan(axis))})};
}

}  // namespace

Operators reshaping_operators() {
  return {
      {"Identity", 1, 1, 1, {}, identity},
      {"Squeeze", 1, 2, 1, {{"axes", 1, 12}}, squeeze},
      {"Unsqueeze", 1, 2, 1, {{"axes", 1, 12}}, unsqueeze},
      {"Reshape", 1, 2, 1, {{"shape", 1, 4}, {"allowzero", 14}}, reshape},
      {"Flatten", 1, 1, 1, {{"axis"}}, flatten},
  };
}

}  // namespace opdiff

#include <cstring>

#include "reference_ops/core/gather.h"
#include "reference_ops/schema/operator.h"

namespace opdiff {
namespace {

enum class PadMode { kConstant, kReflect, kEdge, kWrap };

constexpr Reading kPadsBeforeCropping{
    "pads_before_cropping", true,
    "padding is taken from the whole input, and negative pads crop afterwards",
    [](const Invocation& call) { return choice(call.node, "mode") != 0; }};

// How many elements each axis gains at its two ends. A negative number crops.
struct Margins {
  explicit Margins(int64_t rank) : before(rank), after(rank) {}

  [[nodiscard]] Shape around(Shape shape) const {
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      OPDIFF_REQUIRE(shape[axis] + before[axis] + after[axis] >= 0,
                     "pads {} and {} remove more than the {} elements of axis {}", before[axis],
                     after[axis], shape[axis], axis);
      shape[axis] += before[axis] + after[axis];
    }
    return shape;
  }

  Ints before;
  Ints after;
};

Tensor pad_with_constant(const Tensor& data, const Margins& margins, const Tensor& fill) {
  const Shape shape = margins.around(data.shape());
  if (!data.has_elements() || !fill.has_elements()) return Tensor::placeholder(data.type(), shape);
  if (data.rank() == 0) return data;
  Tensor result = broadcast_to(fill, shape);
  const Ints from_strides = row_major_strides(data.shape());
  const Ints to_strides = row_major_strides(shape);
  Shape kept;
  int64_t from = 0;
  int64_t to = 0;
  for (int64_t axis = 0; axis < data.rank(); ++axis) {
    const int64_t cropped = std::max<int64_t>(-margins.before[axis], 0);
    kept.push_back(data.shape()[axis] - cropped + std::min<int64_t>(margins.after[axis], 0));
    if (kept.back() <= 0) return result;
    from += cropped * from_strides[axis];
    to += std::max<int64_t>(margins.before[axis], 0) * to_strides[axis];
  }
  const int64_t width = data.type_info().bytes();
  const int64_t run = kept.back() * width;
  kept.pop_back();
  Ints row(kept.size());
  do {
    const char* source = data.bytes().data() + from * width;
    char* target = result.writable_bytes() + to * width;
    for (size_t axis = 0; axis < row.size(); ++axis) {
      source += row[axis] * from_strides[axis] * width;
      target += row[axis] * to_strides[axis] * width;
    }
    std::memcpy(target, source, run);
  } while (advance(row, kept));
  return result;
}

// The element of an axis that stands at `index`, which may lie beyond either end.
int64_t continued_index(int64_t index, int64_t length, PadMode mode) {
  if (mode == PadMode::kEdge || length == 1) return std::clamp<int64_t>(index, 0, length - 1);
  const int64_t period = mode == PadMode::kWrap ? length : 2 * (length - 1);
  const int64_t phase = (index % period + period) % period;
  return phase < length ? phase : period - phase;
}

Tensor pad_from_data(const Tensor& data, const Margins& margins, PadMode mode, bool crops_first) {
  const Shape shape = margins.around(data.shape());
  if (element_count(shape) == 0) return {data.type(), shape};
  std::map<int64_t, Ints> picks;
  for (int64_t axis = 0; axis < data.rank(); ++axis) {
    const int64_t before = margins.before[axis];
    const int64_t after = margins.after[axis];
    if (before == 0 && after == 0) continue;
    const int64_t first = crops_first ? std::max<int64_t>(-before, 0) : 0;
    const int64_t length =
        data.shape()[axis] - first + (crops_first ? std::min<int64_t>(after, 0) : 0);
    OPDIFF_REQUIRE(length > 0, "axis {} keeps no element to pad it with", axis);
    for (int64_t& pick : picks[axis] = iota(shape[axis]))
      pick = first + continued_index(pick - before - first, length, mode);
  }
  return gather_grid(data, picks);
}

Margins margins_of_pad(const Invocation& call) {
  const int64_t rank = call.input(0).rank();
  const std::optional<Ints> pads =
      call.opset < 2 ? call.node.required<Ints>("paddings") : call.list_parameter(1);
  if (!pads) fail("pads is required, but absent");
  const Ints axes =
      resolve_distinct_axes(call.list_parameter(3).value_or(iota(rank)), rank, "axes");
  OPDIFF_REQUIRE(pads->size() == 2 * axes.size(),
                 "pads must have two entries for each of {} axes, but is {}", axes.size(),
                 to_text(*pads));
  for (const int64_t pad : *pads) {
    OPDIFF_REQUIRE(pad >= -kMaxElements && pad <= kMaxElements,
                   "a pad of {} is past the limit of {} elements", pad, kMaxElements);
  }
  Margins margins(rank);
  for (size_t k = 0; k < axes.size(); ++k) {
    margins.before[axes[k]] = (*pads)[k];
    margins.after[axes[k]] = (*pads)[axes.size() + k];
  }
  return margins;
}

Tensor constant_of_pad(const Invocation& call) {
  const Tensor& data = call.input(0);
  if (const auto* value = call.node.find<float>("value"))
    return Tensor::from_reals(data.type(), {}, {*value});
  const Tensor* given = call.optional_input(2);
  if (!given || given->size() == 0) return {data.type(), {}};
  OPDIFF_REQUIRE(call.opset >= 11,
                 "constant_value is an input from opset 11, but the model has opset {}",
                 call.opset);
  require_same_type(data, "data", *given, "constant_value");
  OPDIFF_REQUIRE(given->size() == 1, "constant_value must have 1 element, but has {}",
                 given->size());
  return given->reshaped({});
}

Tensors evaluate_pad(const Invocation& call) {
  const auto mode = static_cast<PadMode>(choice(call.node, "mode"));
  OPDIFF_REQUIRE(mode != PadMode::kWrap || call.opset >= 19,
                 "mode wrap needs opset 19, but the model has opset {}", call.opset);
  const Margins margins = margins_of_pad(call);
  if (mode == PadMode::kConstant)
    return {pad_with_constant(call.input(0), margins, constant_of_pad(call))};
  return {pad_from_data(call.input(0), margins, mode, !call.reads(kPadsBeforeCropping))};
}

Tensors center_crop_pad(const Invocation& call) {
  const Tensor& data = call.input(0);
  const Ints lengths = call.list_input(1);
  const Ints axes =
      resolve_distinct_axes(call.node.get("axes", iota(data.rank())), data.rank(), "axes");
  OPDIFF_REQUIRE(lengths.size() == axes.size(),
                 "shape must have an entry for each of {} axes, but is {}", axes.size(),
                 to_text(lengths));
  element_count(lengths);
  Margins margins(data.rank());
  for (size_t k = 0; k < axes.size(); ++k) {
    // Of an odd number of elements, the end gains or loses the larger part.
    const int64_t gained = lengths[k] - data.shape()[axes[k]];
    margins.before[axes[k]] = gained / 2;
    margins.after[axes[k]] = gained - gained / 2;
  }
  return {pad_with_constant(data, margins, Tensor(data.type(), {}))};
}

}  // namespace

Operators pad_operators() {
  using enum OperandRole;
  using enum AttributeLayout;
  return {
      copying({.op_type = "Pad",
               .family = "pad",
               .inputs = {{"data", kMoved},
                          {"pads", kSetting, Arity::kRequired, 11},
                          {"constant_value", kMoved, Arity::kOptional, 11},
                          {"axes", kSetting, Arity::kOptional, 18}},
               .attributes = {{.name = "mode", .choices = {"constant", "reflect", "edge", "wrap"}},
                              {.name = "paddings", .until = 1, .layout = kList},
                              {.name = "pads", .since = 2, .until = 10, .layout = kList},
                              {.name = "value", .until = 10, .default_value = 0.0F}},
               .readings = {&kPadsBeforeCropping},
               .evaluate = evaluate_pad}),
      copying({.op_type = "CenterCropPad",
               .since = 18,
               .family = "pad",
               .inputs = {{"input_data", kMoved}, {"shape", kSetting}},
               .attributes = {{.name = "axes", .layout = kList}},
               .evaluate = center_crop_pad}),
  };
}

}  // namespace opdiff

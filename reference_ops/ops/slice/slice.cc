#include "reference_ops/ops/slice/slice.h"

#include "reference_ops/core/gather.h"

namespace opdiff {
namespace {

struct SliceParameters {
  Ints starts;
  Ints ends;
  Ints axes;
  Ints steps;
};

SliceParameters read_parameters(const Invocation& call, int64_t rank) {
  const auto starts = call.list_parameter(1);
  const auto ends = call.list_parameter(2);
  if (!starts || !ends) fail("{} is required, but absent", starts ? "ends" : "starts");
  SliceParameters slice{*starts, *ends, call.list_parameter(3).value_or(iota(std::ssize(*starts))),
                        call.list_parameter(4).value_or(Ints(starts->size(), 1))};

  size_t slot = 2;
  for (const auto& [name, list] :
       {std::pair{"ends", &slice.ends}, {"axes", &slice.axes}, {"steps", &slice.steps}}) {
    OPDIFF_REQUIRE(list->size() == starts->size(),
                   "{} must be as long as starts, {}, but has length {}", name, starts->size(),
                   list->size());
    if (const Tensor* given = call.optional_input(slot++)) {
      require_same_type(call.input(1), "starts", *given, name);
    }
  }
  slice.axes = resolve_distinct_axes(slice.axes, rank, "axes");
  for (const int64_t step : slice.steps) {
    OPDIFF_REQUIRE(step != 0, "steps must not hold 0, but is {}", to_text(slice.steps));
  }
  return slice;
}

Tensors evaluate_slice(const Invocation& call) {
  const Tensor& data = call.input(0);
  if (data.type() >= ElementType::kBfloat16) {
    require_type_since(data, data.type() == ElementType::kBfloat16 ? 13 : INT_MAX, call.opset);
  }
  const SliceParameters slice = read_parameters(call, data.rank());

  Shape shape = data.shape();
  Ints strides = row_major_strides(shape);
  int64_t first = 0;
  for (size_t i = 0; i < slice.axes.size(); ++i) {
    const int64_t axis = slice.axes[i];
    AxisSelection selected =
        select_on_axis(shape[axis], slice.starts[i], slice.ends[i], slice.steps[i]);
    if (call.reads(kSliceStartBeforeFirst) && slice.steps[i] < 0 &&
        slice.starts[i] < -shape[axis]) {
      selected.count = 0;
    }
    shape[axis] = selected.count;
    first += selected.start * strides[axis];
    if (selected.count > 1) strides[axis] *= slice.steps[i];  // otherwise it may overflow
  }
  return {gather_strided(data, shape, first, strides)};
}

}  // namespace

AxisSelection select_on_axis(int64_t length, int64_t start, int64_t end, int64_t step) {
  if (length == 0) return {0, 0};
  if (start < 0) start += length;
  if (end < 0) end += length;
  const bool forward = step > 0;
  start = std::clamp<int64_t>(start, 0, forward ? length : length - 1);
  end = std::clamp<int64_t>(end, forward ? 0 : -1, forward ? length : length - 1);
  const int64_t span = forward ? end - start : start - end;
  // Dividing by the signed step avoids negating INT64_MIN.
  return {start, span > 0 ? 1 + std::abs((span - 1) / step) : 0};
}

Operators slice_operators() {
  using enum OperandRole;
  return {
      copying({.op_type = "Slice",
               .family = "slice",
               .inputs = {{"data", kMoved},
                          {"starts", kSetting, Arity::kRequired, 10},
                          {"ends", kSetting, Arity::kRequired, 10},
                          {"axes", kSetting, Arity::kOptional, 10},
                          {"steps", kSetting, Arity::kOptional, 10}},
               .attributes = {{.name = "starts", .until = 9, .layout = AttributeLayout::kList},
                              {.name = "ends", .until = 9, .layout = AttributeLayout::kList},
                              {.name = "axes", .until = 9, .layout = AttributeLayout::kList}},
               .readings = {&kSliceStartBeforeFirst},
               .evaluate = evaluate_slice,
               .keeps_quantization = true}),
  };
}

}  // namespace opdiff

// Operators that only move data. TIM-VX counts axes from the innermost.

#include <tim/vx/ops/concat.h>
#include <tim/vx/ops/stridedslice.h>
#include <tim/vx/ops/transpose.h>

#include <algorithm>
#include <numeric>

#include "operators.h"

namespace timvx {
namespace {

size_t device_axis(int64_t axis, const Operand& x) {
  return axis < 0 ? -axis - 1 : x.shape.size() - 1 - axis;
}

}  // namespace

void map_slice(Builder& builder, const Node& node) {
  // Before opset 10 the lists are attributes.
  const auto list = [&](size_t slot, const std::string& name) {
    return has(node.inputs, slot) ? builder.constant_input(slot, "bounds").ints()
                                  : attribute(node, name).ints;
  };
  const Ints starts = list(1, "starts");
  const Ints axes = list(3, "axes");
  const Ints steps = list(4, "steps");
  const Operand x = builder.input(0);
  const Operand y = builder.output(0);
  const vx::ShapeType lengths = device_shape(x.shape);
  std::vector<int32_t> begin(lengths.size(), 0);
  std::vector<int32_t> end(lengths.begin(), lengths.end());
  std::vector<int32_t> strides(lengths.size(), 1);
  int32_t end_mask = 0;
  for (size_t i = 0; i < starts.size(); ++i) {
    const size_t axis = device_axis(axes.empty() ? static_cast<int64_t>(i) : axes[i], x);
    const int64_t length = lengths.at(axis);
    const int64_t step = steps.empty() ? 1 : std::clamp(steps[i], -length, length);
    const int64_t start =
        std::clamp<int64_t>(starts[i] + (starts[i] < 0 ? length : 0), 0, length - 1);
    // The result's length says where the slice ends, with ONNX's clamping done.
    const int64_t last = start + step * (device_shape(y.shape)[axis] - int64_t{1});
    begin[axis] = static_cast<int32_t>(start);
    strides[axis] = static_cast<int32_t>(step);
    end[axis] = static_cast<int32_t>(std::max<int64_t>(step > 0 ? last + 1 : last - 1, 0));
    // As in TensorFlow, an end of -1 would be the last element.
    if (step < 0 && last == 0) end_mask |= 1 << axis;
  }
  builder.add<vx::ops::StridedSlice>({x}, {y}, begin, end, strides, 0, end_mask, 0);
}

void map_transpose(Builder& builder, const Node& node) {
  const Operand x = builder.input(0);
  const Ints perm = attribute(node, "perm").ints;
  std::vector<uint32_t> order(device_shape(x.shape).size());
  std::iota(order.rbegin(), order.rend(), 0);
  std::transform(perm.begin(), perm.end(), order.rbegin(),
                 [&](int64_t axis) { return device_axis(axis, x); });
  builder.add<vx::ops::Transpose>({x}, {builder.output(0)}, order);
}

// Also Squeeze, Unsqueeze, Flatten and Identity: the result's shape says it all.
void map_reshape(Builder& builder, const Node& node) {
  if (has(node.inputs, 1)) (void)builder.constant_input(1, "shapes");
  const Operand x = builder.input(0);
  builder.reshape(x, builder.output(0));
}

void map_concat(Builder& builder, const Node& node) {
  Operands parts;
  for (size_t slot = 0; slot < node.inputs.size(); ++slot) parts.push_back(builder.input(slot));
  builder.add<vx::ops::Concat>(parts, {builder.output(0)},
                               device_axis(int_attribute(node, "axis"), parts.at(0)), parts.size());
}

}  // namespace timvx

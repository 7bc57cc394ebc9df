// The functions of GraphEditor that add a common node in the form that its format and opset need.

#include <algorithm>

#include "harness/fix/rewrites/editor.h"
#include "reference_ops/core/gather.h"

namespace opdiff {

std::string GraphEditor::apply(std::string_view onnx_op, Strings inputs) {
  static const std::map<std::string_view, std::string_view> builtins{
      {"Add", "ADD"},   {"Sub", "SUB"},     {"Mul", "MUL"},     {"Sigmoid", "LOGISTIC"},
      {"Tanh", "TANH"}, {"Min", "MINIMUM"}, {"Max", "MAXIMUM"}, {"Neg", "NEG"}};
  OPDIFF_REQUIRE(is_onnx() || builtins.contains(onnx_op), "opdiff has no TFLite form of {}",
                 onnx_op);
  return add(is_onnx() ? onnx_op : builtins.at(onnx_op), std::move(inputs));
}

std::string GraphEditor::reshape(const std::string& x, const Shape& shape) {
  return add(is_onnx() ? "Reshape" : "RESHAPE", {x, list(shape)});
}

std::string GraphEditor::along_channels(const std::string& list, const std::string& data) {
  Shape shape(std::max<int64_t>(value(data).rank() - 1, 1), 1);
  shape[0] = -1;
  return reshape(list, shape);
}

std::string GraphEditor::transpose(const std::string& x, const Ints& perm) {
  return is_onnx() ? add("Transpose", {x}, {{"perm", perm}}) : add("TRANSPOSE", {x, list(perm)});
}

std::string GraphEditor::gather(const std::string& x, int64_t axis, const Ints& picks) {
  return add(is_onnx() ? "Gather" : "GATHER", {x, list(picks)}, {{"axis", axis}});
}

std::string GraphEditor::reverse(const std::string& x) {
  if (graph_.opset >= 10)
    return add("Slice", {x, list({-1}), list({INT64_MIN}), list({0}), list({-1})});
  Ints picks = iota(shape(x)[0]);
  std::ranges::reverse(picks);
  return gather(x, 0, picks);
}

Strings GraphEditor::split(const std::string& x, int64_t axis, const Ints& lengths) {
  if (lengths == Ints{shape(x)[axis]}) return {x};
  if (!is_onnx()) {
    const std::string on_axis = constant(Tensor::from_ints(ElementType::kInt32, {}, {axis}));
    return add_many("SPLIT_V", {x, list(lengths), on_axis}, {{"num_splits", std::ssize(lengths)}},
                    lengths.size());
  }
  return graph_.opset >= 13
             ? add_many("Split", {x, list(lengths)}, {{"axis", axis}}, lengths.size())
             : add_many("Split", {x}, {{"axis", axis}, {"split", lengths}}, lengths.size());
}

Strings GraphEditor::equal_parts(const std::string& x, int64_t axis, int64_t count) {
  const int64_t length = shape(x).at(axis) / count;
  if (!is_constant(x)) return split(x, axis, Ints(count, length));
  const Quantization whole = is_onnx() ? Quantization{} : graph_.declaration(x).quantization;
  Strings parts;
  for (int64_t first = 0; std::ssize(parts) < count; first += length) {
    Ints picks = iota(length);
    for (int64_t& pick : picks) pick += first;
    Quantization own = whole;
    if (whole.scales.size() > 1 && whole.axis == axis) {
      own.scales.assign(&whole.scales.at(first), &whole.scales.at(first + length - 1) + 1);
      own.zero_points.assign(length, whole.zero_points.empty() ? 0 : whole.zero_points[0]);
    }
    parts.push_back(constant(gather_along(value(x), axis, picks), std::move(own)));
  }
  return parts;
}

std::string GraphEditor::concat(const Strings& parts, int64_t axis) {
  // XNNPACK joins at most four at once, and TFLite Micro ten.
  constexpr int64_t kMostParts = 4;
  if (!is_onnx() && std::ssize(parts) > kMostParts) {
    Strings groups;
    for (int64_t k = 0; k < std::ssize(parts); k += kMostParts)
      groups.push_back(concat(
          {parts.begin() + k, parts.begin() + std::min(k + kMostParts, std::ssize(parts))}, axis));
    return concat(groups, axis);
  }
  return parts.size() == 1 ? parts[0]
                           : add(is_onnx() ? "Concat" : "CONCATENATION", parts, {{"axis", axis}});
}

std::string GraphEditor::pad(const std::string& x, const Ints& amounts, double value) {
  if (std::ranges::max(amounts) == 0) return x;
  if (is_onnx()) {
    if (graph_.opset < 11)
      return add("Pad", {x}, {{"pads", amounts}, {"value", static_cast<float>(value)}});
    return value == 0 ? add("Pad", {x, list(amounts)})
                      : add("Pad", {x, list(amounts), number(value, x)});
  }
  const int64_t rank = std::ssize(amounts) / 2;
  Ints rows;
  for (int64_t axis = 0; axis < rank; ++axis) append(rows, {amounts[axis], amounts[rank + axis]});
  const std::string paddings = constant(Tensor::from_ints(ElementType::kInt32, {rank, 2}, rows));
  if (value == 0) return add("PAD", {x, paddings});
  const Declaration declared = graph_.declaration(x);
  const std::string filler =
      constant(Tensor::from_reals(declared.type, {}, {value}), declared.quantization);
  return add("PADV2", {x, paddings, filler});
}

std::string GraphEditor::crop(const std::string& x, const Ints& amounts) {
  if (std::ranges::max(amounts) == 0) return x;
  const int64_t rank = std::ssize(amounts) / 2;
  if (!is_onnx()) {
    Shape sizes = shape(x);
    for (int64_t axis = 0; axis < rank; ++axis) {
      const int64_t dropped = amounts[axis] + amounts[rank + axis];
      sizes[axis] = dropped == 0 ? -1 : sizes[axis] - dropped;
    }
    return add("SLICE", {x, list({amounts.begin(), amounts.begin() + rank}), list(sizes)});
  }
  Ints starts;
  Ints ends;
  Ints axes;
  for (int64_t axis = 0; axis < rank; ++axis) {
    if (amounts[axis] == 0 && amounts[rank + axis] == 0) continue;
    starts.push_back(amounts[axis]);
    ends.push_back(amounts[rank + axis] == 0 ? INT32_MAX : -amounts[rank + axis]);
    axes.push_back(axis);
  }
  return graph_.opset >= 10
             ? add("Slice", {x, list(starts), list(ends), list(axes)})
             : add("Slice", {x}, {{"starts", starts}, {"ends", ends}, {"axes", axes}});
}

}  // namespace opdiff

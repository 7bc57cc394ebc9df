#include <compare>

#include "reference_ops/core/gather.h"
#include "reference_ops/interpreter/copy_bounds.h"
#include "reference_ops/numerics/certainty.h"
#include "reference_ops/schema/dynamic_shape.h"
#include "reference_ops/schema/registry.h"

// The operators that keep some elements of their data, so that its values decide their shapes.
namespace opdiff {
namespace {

constexpr Reading kNonZeroScalarIsList{
    "non_zero_scalar_is_list", true, "a scalar counts as a list of one element",
    [](const Invocation& call) { return call.input(0).rank() == 0; }};

// Complex elements become pairs of floats.
Tensor real_parts_of(const Tensor& data) {
  if (data.type_info().kind != TypeKind::kComplex) return data;
  return Tensor::from_bytes(
      data.type() == ElementType::kComplex64 ? ElementType::kFloat32 : ElementType::kFloat64,
      {data.size(), 2}, std::string(data.bytes()));
}

Ints non_zero_positions(const Tensor& data) {
  const Tensor parts = real_parts_of(data);
  Ints positions;
  for (int64_t k = 0; k < parts.size(); ++k) {
    const int64_t i = parts.size() == data.size() ? k : k / 2;
    if (parts.real_at(k) != 0 && (positions.empty() || positions.back() != i))
      positions.push_back(i);
  }
  return positions;
}

Tensors non_zero(const Invocation& call) {
  const Tensor& data = call.input(0);
  const Shape shape =
      data.rank() == 0 && call.reads(kNonZeroScalarIsList) ? Shape{1} : data.shape();
  const Ints positions = non_zero_positions(data);
  const Ints strides = row_major_strides(shape);
  Tensor result =
      Tensor::unwritten(ElementType::kInt64, {std::ssize(shape), std::ssize(positions)});
  int64_t* next = result.writable_values<int64_t>().data();
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    for (const int64_t position : positions) *next++ = position / strides[axis] % shape[axis];
  }
  return {result};
}

Bounds bound_non_zero(const BoundInvocation& bounding) {
  const Tensors nominal = non_zero(bounding.call);
  const Bound& data = *bounding.inputs[0];
  if (data.exact() && !data.nominal().type_info().is_float()) return {Bound(nominal[0])};
  const Intervals ranges = held_ranges(data, bounding.precision);
  for (int64_t i = 0; i < std::ssize(ranges); ++i) {
    const bool is_special = data.exact() && !std::isfinite(data.nominal().real_at(i));
    if (!is_special && !ranges[i].is_zero() && ranges[i].contains(0))
      return any_values_for(nominal);
  }
  return {Bound(nominal[0])};
}

// The data and the axis to select along. Without the attribute, the data is flattened.
std::pair<Tensor, int64_t> selected_axis(const Invocation& call) {
  const Tensor& data = call.input(0);
  const auto* axis = call.node.find<int64_t>("axis");
  if (!axis) return {data.reshaped({data.size()}), 0};
  return {data, resolve_axis(*axis, data.rank(), "axis")};
}

Tensors compress(const Invocation& call) {
  const auto [data, axis] = selected_axis(call);
  const Tensor& condition = call.input(1);
  require_type(condition, "condition", {ElementType::kBool});
  OPDIFF_REQUIRE(condition.rank() == 1, "condition must have rank 1, but has shape {}",
                 to_text(condition.shape()));
  const Ints picks = non_zero_positions(condition);
  OPDIFF_REQUIRE(picks.empty() || picks.back() < data.shape()[axis],
                 "condition selects index {}, but the axis has length {}", picks.back(),
                 data.shape()[axis]);
  return {gather_along(data, axis, picks)};
}

// The two zeros are equal. So are all NaNs, which come last.
std::weak_ordering order_of_elements(const Tensor& data, int64_t i, int64_t j) {
  if (data.type_info().kind == TypeKind::kSigned) return data.int_at(i) <=> data.int_at(j);
  if (!data.type_info().is_float()) return data.bits_at(i) <=> data.bits_at(j);
  const double a = data.real_at(i);
  const double b = data.real_at(j);
  if (std::isnan(a) || std::isnan(b)) return std::isnan(a) <=> std::isnan(b);
  return a < b   ? std::weak_ordering::less
         : a > b ? std::weak_ordering::greater
                 : std::weak_ordering::equivalent;
}

// The indices of equal slices, in the order of the slices' values.
std::vector<Ints> equal_slices(const Tensor& data, int64_t axis) {
  const AroundAxis around(data.shape(), axis);
  const auto precedes = [&](int64_t a, int64_t b) {
    for (int64_t k = 0; k < around.outer * around.inner; ++k) {
      const int64_t start = k / around.inner * around.length * around.inner + k % around.inner;
      const auto order =
          order_of_elements(data, start + a * around.inner, start + b * around.inner);
      if (std::is_neq(order)) return std::is_lt(order);
    }
    return false;
  };
  Ints sorted = iota(around.length);
  std::ranges::stable_sort(sorted, precedes);
  std::vector<Ints> groups;
  for (const int64_t index : sorted) {
    if (groups.empty() || precedes(groups.back()[0], index)) groups.emplace_back();
    groups.back().push_back(index);
  }
  return groups;
}

Tensors unique_slices(const Invocation& call) {
  const auto [data, axis] = selected_axis(call);
  if (data.type() != ElementType::kBool) require_number(data, "X");
  std::vector<Ints> groups = equal_slices(data, axis);
  // No two groups share an index, so this sorts them by their first.
  if (!flag_of(call.node, "sorted")) std::ranges::sort(groups);
  Ints firsts;
  Ints inverse(data.shape()[axis]);
  Ints counts;
  for (const Ints& group : groups) {
    for (const int64_t index : group) inverse[index] = std::ssize(firsts);
    firsts.push_back(group[0]);
    counts.push_back(std::ssize(group));
  }
  return {gather_along(data, axis, firsts), Tensor::list(firsts), Tensor::list(inverse),
          Tensor::list(counts)};
}

// Any rounding may join or part two values, and ONNX gives NaN no place in the order.
Bounds bound_unique(const BoundInvocation& bounding) {
  const Tensors nominal = unique_slices(bounding.call);
  const Bound& data = *bounding.inputs[0];
  const Tensor& values = nominal[0];
  if (!is_certain(&data) || !copies_exactly(Bound(values), bounding.precision) ||
      std::ranges::any_of(values.reals(), [](double value) { return std::isnan(value); }))
    return any_values_for(nominal);
  Bounds results(nominal.begin(), nominal.end());
  // A range, unlike exact bits, takes either zero.
  if (values.type_info().is_float()) results[0] = Bound(values, results[0].ranges());
  return results;
}

}  // namespace

Operators selection_operators() {
  using enum OperandRole;
  return {
      {.op_type = "NonZero",
       .since = 9,
       .family = "selection",
       .kind = OperatorKind::kSelect,
       .inputs = {{"X", kData}},
       .readings = {&kNonZeroScalarIsList},
       .infer = DynamicShape{},
       .evaluate = non_zero,
       .bound = bound_non_zero},
      {.op_type = "Compress",
       .since = 9,
       .family = "selection",
       .kind = OperatorKind::kSelect,
       .inputs = {{"input", kMoved}, {"condition", kCompared}},
       .attributes = {{"axis"}},
       .infer = DynamicShape{},
       .evaluate = compress,
       .bound =
           [](const BoundInvocation& bounding) {
             return bound_copies(operator_named("Compress"), bounding);
           }},
      {.op_type = "Unique",
       .since = 11,
       .family = "selection",
       .kind = OperatorKind::kSelect,
       .inputs = {{"X", kData}},
       .max_outputs = 4,
       .attributes = {{"axis"}, {.name = "sorted", .default_value = 1}},
       .infer = DynamicShape{},
       .evaluate = unique_slices,
       .bound = bound_unique},
  };
}

}  // namespace opdiff

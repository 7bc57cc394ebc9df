#include <cstring>

#include "reference_ops/core/gather.h"
#include "reference_ops/numerics/certainty.h"
#include "reference_ops/schema/operator.h"

namespace opdiff {
namespace {

constexpr int kFirstOpsetOfNegativeClasses = 11;

constexpr Reading kOldOneHotCountsFromEnd{
    "old_one_hot_counts_from_end", true, "a negative index counts from the end before opset 11 too",
    [](const Invocation& call) { return call.opset < kFirstOpsetOfNegativeClasses; }};

struct OneHotPlan {
  explicit OneHotPlan(const Invocation& call)
      : shape(call.input(0).shape()),
        counts_from_end(call.opset >= kFirstOpsetOfNegativeClasses ||
                        call.reads(kOldOneHotCountsFromEnd)) {
    require_number(call.input(0), "indices");
    const Tensor& given = call.input(1);
    require_number(given, "depth");
    OPDIFF_REQUIRE(given.size() == 1, "depth must have 1 element, but has {}", given.size());
    OPDIFF_REQUIRE(given.real_at(0) >= 1 && given.real_at(0) <= kMaxElements,
                   "depth must lie in [1, {}], but is {}", kMaxElements, given.real_at(0));
    OPDIFF_REQUIRE(call.input(2).shape() == Shape{2}, "values must have shape [2], but has {}",
                   to_text(call.input(2).shape()));
    depth = static_cast<int64_t>(given.real_at(0));
    const int64_t axis =
        resolve_axis(attribute_of<int64_t>(call.node, "axis"), std::ssize(shape) + 1, "axis");
    shape.insert(shape.begin() + axis, depth);
    inner = AroundAxis(shape, axis).inner;
  }

  // Calls `visit` with each position in the result that index number `i` may turn on, if that index
  // lies in [low, high] before it is truncated.
  template <class Visit>
  void for_each_class(int64_t i, double low, double high, Visit visit) const {
    const auto classes = static_cast<double>(depth);
    low = std::max(std::trunc(low), counts_from_end ? -classes : 0);
    high = std::min(std::trunc(high), classes - 1);
    if (!(low <= high)) return;
    for (auto index = static_cast<int64_t>(low); index <= static_cast<int64_t>(high); ++index)
      visit((i / inner * depth + (index < 0 ? index + depth : index)) * inner + i % inner);
  }

  Shape shape;
  bool counts_from_end;
  int64_t depth;
  int64_t inner;
};

Tensors infer_one_hot(const Invocation& call) {
  const OneHotPlan plan(call);
  return {Tensor::placeholder(call.input(2).type(), plan.shape)};
}

Tensors evaluate_one_hot(const Invocation& call) {
  const OneHotPlan plan(call);
  const Tensor& indices = call.input(0);
  const Tensor& values = call.input(2);
  Tensor result = broadcast_to(gather_along(values, 0, {0}).reshaped({}), plan.shape);
  const std::string_view on = values.element_bytes(1);
  for (int64_t i = 0; i < indices.size(); ++i) {
    plan.for_each_class(i, indices.real_at(i), indices.real_at(i), [&](int64_t position) {
      std::memcpy(result.writable_bytes() + position * on.size(), on.data(), on.size());
    });
  }
  return {result};
}

Bounds bound_one_hot(const BoundInvocation& bounding) {
  const Tensors nominal = evaluate_one_hot(bounding.call);
  if (!is_certain(bounding.inputs[1])) return any_values_for(nominal);
  const Intervals indices = held_ranges(*bounding.inputs[0], bounding.precision);
  const auto is_one_class = [](Interval index) {
    return index.bounded() && std::trunc(index.low) == std::trunc(index.high);
  };
  if (std::ranges::all_of(indices, is_one_class) &&
      copies_exactly(*bounding.inputs[2], bounding.precision))
    return {Bound(nominal[0])};
  const OneHotPlan plan(bounding.call);
  const Intervals values = held_ranges(*bounding.inputs[2], bounding.precision);
  Intervals ranges(nominal[0].size(), values[0]);
  for (int64_t i = 0; i < std::ssize(indices); ++i) {
    const Interval index = indices[i].bounded() ? indices[i] : Interval::unbounded();
    const Interval on = is_one_class(index) ? values[1] : hull(values[0], values[1]);
    plan.for_each_class(i, index.low, index.high, [&](int64_t position) { ranges[position] = on; });
  }
  return {Bound(nominal[0], std::move(ranges))};
}

}  // namespace

Operators one_hot_operators() {
  using enum OperandRole;
  return {{.op_type = "OneHot",
           .since = 9,
           .family = "scatter",
           .kind = OperatorKind::kSelect,
           .inputs = {{"indices", kIndex}, {"depth", kSetting}, {"values", kMoved}},
           .attributes = {{.name = "axis", .default_value = -1}},
           .readings = {&kOldOneHotCountsFromEnd},
           .infer = infer_one_hot,
           .evaluate = evaluate_one_hot,
           .bound = bound_one_hot}};
}

}  // namespace opdiff

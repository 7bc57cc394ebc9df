#include "reference_ops/ops/reduce/groups.h"
#include "reference_ops/schema/operator.h"

// The operators that find where the largest or smallest elements along an axis are.
namespace opdiff::reduce {
namespace {

int64_t ranked_axis(const Invocation& call) {
  require_number(call.input(0), "the input");
  return resolve_axis(attribute_of<int64_t>(call.node, "axis"), call.input(0).rank(), "axis");
}

// The ranges of a group, negated if the smallest come first. False if some cannot be ordered.
bool gather_ranked(const Groups& groups, int64_t group, const RangeReader& x, bool largest,
                   Intervals& members) {
  groups.gather(group, members, [&](int64_t at) {
    const Interval range = x[at];
    return largest ? range : Interval{-range.high, -range.low};
  });
  return std::ranges::all_of(members, is_ordered);
}

Tensors infer_best_index(const Invocation& call) {
  const int64_t axis = ranked_axis(call);
  const Shape& shape = call.input(0).shape();
  const Tensor y = Tensor::placeholder(
      ElementType::kInt64, reduced_shape(shape, {axis}, flag_of(call.node, "keepdims")));
  OPDIFF_REQUIRE(shape[axis] > 0 || y.size() == 0, "axis {} must not be empty", axis);
  return {y};
}

template <bool kLargest>
Tensors best_index(const Invocation& call) {
  Tensor y(ElementType::kInt64, infer_best_index(call)[0].shape());
  const Groups groups(call.input(0).shape(), {ranked_axis(call)});
  const OrderKeys keys(call.input(0), !kLargest);
  const bool takes_last = flag_of(call.node, "select_last_index");
  for (int64_t i = 0; int64_t & best : y.writable_values<int64_t>()) {
    Whole best_key = keys[groups.position(i, 0)];
    for (int64_t k = 1; k < groups.length(); ++k) {
      const Whole key = keys[groups.position(i, k)];
      if (key < best_key || (key == best_key && !takes_last)) continue;
      best = k;
      best_key = key;
    }
    ++i;
  }
  return {y};
}

// Allows all indices from the first to the last that may win.
template <bool kLargest>
Bounds bound_best_index(const BoundInvocation& bounding) {
  const Invocation& call = bounding.call;
  Tensor nominal = best_index<kLargest>(call)[0];
  if (bounding.inputs[0]->exact() && !call.input(0).type_info().is_float()) return {Bound(nominal)};
  const Groups groups(call.input(0).shape(), {ranked_axis(call)});
  const RangeReader x(*bounding.inputs[0], bounding.model());
  const bool takes_last = flag_of(call.node, "select_last_index");
  Intervals ranges(nominal.size(), Interval::unbounded());
  Intervals members;
  for (int64_t i = 0; i < nominal.size(); ++i) {
    if (!gather_ranked(groups, i, x, kLargest, members)) continue;
    int64_t surest = 0;
    for (int64_t k = 1; k < groups.length(); ++k) {
      if (members[k].low > members[surest].low ||
          (takes_last && members[k].low == members[surest].low))
        surest = k;
    }
    ranges[i] = Interval::point(static_cast<double>(surest));
    for (int64_t k = 0; k < groups.length(); ++k) {
      const bool wins_tie = takes_last == (k > surest);
      if (members[k].high > members[surest].low ||
          (wins_tie && members[k].high == members[surest].low))
        ranges[i] = hull(ranges[i], Interval::point(static_cast<double>(k)));
    }
  }
  return only(elementwise::exact_if_certain(std::move(nominal), std::move(ranges)));
}

template <bool kLargest>
Operator best_index_operator(std::string_view op_type) {
  return {.op_type = op_type,
          .family = "reduce",
          .kind = OperatorKind::kSelect,
          .inputs = {{"data", OperandRole::kCompared}},
          .attributes = {{.name = "axis", .default_value = 0},
                         {.name = "keepdims", .default_value = 1},
                         {.name = "select_last_index", .since = 12, .default_value = 0}},
          .infer = infer_best_index,
          .evaluate = best_index<kLargest>,
          .bound = bound_best_index<kLargest>};
}

Tensors infer_top(const Invocation& call) {
  const int64_t axis = ranked_axis(call);
  const Ints counts = call.opset < 10 ? Ints{call.node.required<int64_t>("k")} : call.list_input(1);
  Shape shape = call.input(0).shape();
  OPDIFF_REQUIRE(counts.size() == 1 && counts[0] >= 0 && counts[0] <= shape[axis],
                 "K must be one number from 0 to {}, but is {}", shape[axis], to_text(counts));
  shape[axis] = counts[0];
  return {Tensor::placeholder(call.input(0).type(), shape),
          Tensor::placeholder(ElementType::kInt64, shape)};
}

Tensors top(const Invocation& call) {
  const Tensor& x = call.input(0);
  const Shape shape = infer_top(call)[0].shape();
  const Groups from(x.shape(), {ranked_axis(call)});
  const Groups to(shape, {ranked_axis(call)});
  const OrderKeys keys(x, !flag_of(call.node, "largest"));
  Tensors results{Tensor(x.type(), shape), Tensor(ElementType::kInt64, shape)};
  std::vector<std::pair<Whole, int64_t>> order(from.length());
  for (int64_t i = 0; i < to.count(); ++i) {
    for (int64_t k = 0; k < from.length(); ++k) order[k] = {-keys[from.position(i, k)], k};
    std::partial_sort(order.begin(), order.begin() + to.length(), order.end());
    for (int64_t rank = 0; rank < to.length(); ++rank) {
      const int64_t index = order[rank].second;
      results[0].set_bits(to.position(i, rank), x.bits_at(from.position(i, index)));
      results[1].set_bits(to.position(i, rank), index);
    }
  }
  return results;
}

struct Place {
  Interval value;
  Interval index;
};

// What may stand at each place once the members are sorted, the largest first. Members whose ranges
// overlap, directly or through others, may change places.
std::vector<Place> possible_places(const Intervals& members) {
  Ints order = iota(std::ssize(members));
  std::ranges::stable_sort(order, std::greater<>(), [&](int64_t k) { return members[k].high; });
  std::vector<double> lows;
  for (const Interval& member : members) lows.push_back(member.low);
  std::ranges::sort(lows, std::greater<>());
  std::vector<Place> places(members.size());
  for (size_t first = 0, end = 0; first < order.size(); first = end) {
    Interval indices = Interval::point(static_cast<double>(order[first]));
    double lowest = kInfinity;
    bool are_points = true;
    do {
      lowest = std::min(lowest, members[order[end]].low);
      are_points = are_points && is_point(members[order[end]]);
      indices = hull(indices, Interval::point(static_cast<double>(order[end])));
      ++end;
    } while (end < order.size() && members[order[end]].high >= lowest);
    // Among values that are certainly equal, the lower index comes first.
    for (size_t rank = first; rank < end; ++rank) {
      places[rank] = {{lows[rank], members[order[rank]].high},
                      are_points ? Interval::point(static_cast<double>(order[rank])) : indices};
    }
  }
  return places;
}

Bounds bound_top(const BoundInvocation& bounding) {
  const Invocation& call = bounding.call;
  const Tensors nominal = top(call);
  const bool is_sorted = flag_of(call.node, "sorted");
  if (is_sorted && bounding.inputs[0]->exact() && !call.input(0).type_info().is_float())
    return {nominal.begin(), nominal.end()};
  const Groups from(call.input(0).shape(), {ranked_axis(call)});
  const Groups to(nominal[0].shape(), {ranked_axis(call)});
  const RangeReader x(*bounding.inputs[0], bounding.model());
  const bool largest = flag_of(call.node, "largest");
  Intervals values(nominal[0].size(), Interval::unbounded());
  Intervals indices = values;
  Intervals members;
  for (int64_t i = 0; i < to.count() && to.length() > 0; ++i) {
    if (!gather_ranked(from, i, x, largest, members)) continue;
    const std::vector<Place> places = possible_places(members);
    Place any = places[0];
    for (int64_t rank = 1; rank < to.length(); ++rank)
      any = {hull(any.value, places[rank].value), hull(any.index, places[rank].index)};
    for (int64_t rank = 0; rank < to.length(); ++rank) {
      const auto [value, index] = is_sorted ? places[rank] : any;
      values[to.position(i, rank)] = largest ? value : Interval{-value.high, -value.low};
      indices[to.position(i, rank)] = index;
    }
  }
  return {Bound(nominal[0], std::move(values)),
          elementwise::exact_if_certain(nominal[1], std::move(indices))};
}

}  // namespace

Operators ranking_operators() {
  return {
      best_index_operator<true>("ArgMax"),
      best_index_operator<false>("ArgMin"),
      {.op_type = "TopK",
       .family = "reduce",
       .kind = OperatorKind::kSelect,
       .inputs = {{"X", OperandRole::kMoved}, {"K", OperandRole::kSetting, Arity::kRequired, 10}},
       .max_outputs = 2,
       .attributes = {{.name = "axis", .default_value = -1},
                      {.name = "k", .until = 9},
                      {.name = "largest", .since = 11, .default_value = 1},
                      {.name = "sorted", .since = 11, .default_value = 1}},
       .infer = infer_top,
       .evaluate = top,
       .bound = bound_top},
  };
}

}  // namespace opdiff::reduce

#include "reference_ops/ops/elementwise/broadcast.h"

namespace opdiff::elementwise {
namespace {

Tensor aligned_second_input(const Invocation& call) {
  const Tensor& b = call.input(1);
  const auto* given = call.node.find<int64_t>("axis");
  if (!given || !flag_of(call.node, "broadcast") || b.size() == 1) return b;
  const int64_t rank = call.input(0).rank();
  const int64_t axes_left = rank - resolve_axis(*given, rank, "axis");
  OPDIFF_REQUIRE(b.rank() <= axes_left, "shape {} does not fit into {} from axis {}",
                 to_text(b.shape()), to_text(call.input(0).shape()), *given);
  Shape shape = b.shape();
  shape.resize(axes_left, 1);
  return b.reshaped(shape);
}

}  // namespace

Runs::Runs(const Shape& shape, const std::vector<Shape>& operands)
    : size_(element_count(shape)), strides_(operands.size()) {
  Ints passed(operands.size(), 1);  // each operand's elements in the axes so far
  for (size_t back = 1; back <= shape.size(); ++back) {
    const int64_t length = shape[shape.size() - back];
    if (length == 1) continue;
    Ints strides;
    bool merges = !lengths_.empty();
    for (size_t k = 0; k < operands.size(); ++k) {
      const bool stays = back > operands[k].size() || operands[k][operands[k].size() - back] == 1;
      strides.push_back(stays ? 0 : passed[k]);
      if (!stays) passed[k] *= length;
      merges = merges && strides[k] == strides_[k].back() * lengths_.back();
    }
    if (merges) {
      lengths_.back() *= length;
      continue;
    }
    lengths_.push_back(length);
    for (size_t k = 0; k < operands.size(); ++k) strides_[k].push_back(strides[k]);
  }
  if (!lengths_.empty()) return;
  lengths_ = {1};
  strides_.assign(operands.size(), {1});
}

int64_t Runs::position(size_t operand, int64_t element) const {
  int64_t found = 0;
  for (size_t axis = 0; element > 0; ++axis) {
    found += element % lengths_[axis] * strides_[operand][axis];
    element /= lengths_[axis];
  }
  return found;
}

Pair::Pair(Tensor first, Tensor second)
    : a(std::move(first)), b(std::move(second)), shape(broadcast_shapes(a.shape(), b.shape())) {}

Pair::Pair(const Invocation& call)
    : a(call.input(0)),
      b(aligned_second_input(call)),
      shape(broadcast_shapes(a.shape(), b.shape())) {}

WholeWriter Pair::map_wholes(const WholeFunction& function) const {
  WholeWriter result(a.type(), shape);
  for_each_element<2>(runs(), [&](int64_t i, auto at) { result.set(i, function(at[0], at[1])); });
  return result;
}

Pair::WholeFunction Pair::on_wholes(WholeResult (*function)(Whole, Whole)) const {
  return
      [this, function](int64_t i, int64_t j) { return function(whole_at(a, i), whole_at(b, j)); };
}

Bound Pair::bound_wholes(const Bound& first, const Bound& second, const WholeFunction& function,
                         Interval (*enclose)(Interval, Interval)) const {
  WholeWriter result = map_wholes(function);
  if (first.exact() && second.exact()) return result.bound();
  for_each_element<2>(runs(), [&](int64_t i, auto at) {
    const Interval x = first.range(at[0]);
    const Interval y = second.range(at[1]);
    if ((first.exact() || is_point(x)) && (second.exact() || is_point(y))) return;
    result.allow(i, enclose ? enclose(x, y) : Interval::unbounded());
  });
  return result.bound();
}

std::vector<AttributeRule> old_broadcast_attributes() {
  // Without `axis`, the trailing axes are aligned, as in later opsets.
  return {{.name = "broadcast", .until = 6, .default_value = 0}, {.name = "axis", .until = 6}};
}

Shape common_shape(const Invocation& call) {
  Shape shape = call.input(0).shape();
  for (size_t slot = 1; slot < call.inputs.size(); ++slot) {
    require_same_type(call.input(0), "the first input", call.input(slot), "every input");
    shape = broadcast_shapes(shape, call.input(slot).shape());
  }
  return shape;
}

}  // namespace opdiff::elementwise

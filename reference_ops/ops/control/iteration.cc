#include "reference_ops/ops/control/iteration.h"

#include "reference_ops/core/collections.h"
#include "reference_ops/core/gather.h"
#include "reference_ops/ops/transpose/transpose.h"

namespace opdiff {
namespace {

thread_local int64_t running_loops = 0;
thread_local int64_t iterations_of_all_loops = 0;

Shape stacked_shape(Shape shape, int64_t count) {
  shape.insert(shape.begin(), count);
  return shape;
}

}  // namespace

IterationLimit::IterationLimit() {
  if (running_loops++ == 0) iterations_of_all_loops = 0;
}

IterationLimit::~IterationLimit() { --running_loops; }

Bounds IterationLimit::run(const SubgraphRunner& runner, const Graph& body, Bounds inputs) {
  OPDIFF_REQUIRE(++iterations_of_all_loops <= kMost,
                 "the loop runs past the limit of {} iterations", kMost);
  return within(fmt::format("iteration {}", own_iterations_++),
                [&] { return runner.run(body, std::move(inputs)); });
}

void Stack::push(Bound value) {
  const Tensor& next = value.nominal();
  const Tensor& first = empty() ? next : values_[0].nominal();
  OPDIFF_REQUIRE(next.type() == first.type() && next.shape() == first.shape(),
                 "a scan output must keep its type and shape, but is {} and later {}",
                 first.describe(), next.describe());
  element_count(stacked_shape(next.shape(), std::ssize(values_) + 1));
  values_.push_back(std::move(value));
}

void Stack::reverse() { std::ranges::reverse(values_); }

Bound Stack::joined() const {
  std::string bytes;
  for (const Bound& value : values_) bytes += value.nominal().bytes();
  const Tensor& first = values_.at(0).nominal();
  Tensor nominal = Tensor::from_bytes(
      first.type(), stacked_shape(first.shape(), std::ssize(values_)), std::move(bytes));
  if (std::ranges::all_of(values_, &Bound::exact)) return Bound(std::move(nominal));
  Intervals ranges;
  for (const Bound& value : values_) append(ranges, value.ranges());
  return {std::move(nominal), std::move(ranges)};
}

Bound stack_like(const Bound& value, int64_t count) {
  return Bound(
      Tensor::placeholder(value.nominal().type(), stacked_shape(value.nominal().shape(), count)));
}

Bound unstacked(const Bound& stack, int64_t index) {
  const Shape& shape = stack.nominal().shape();
  Tensor nominal =
      gather_along(stack.nominal(), 0, {index}).reshaped({shape.begin() + 1, shape.end()});
  if (stack.exact()) return Bound(std::move(nominal));
  Intervals ranges(nominal.size());
  for (int64_t i = 0; i < nominal.size(); ++i) ranges[i] = stack.range(index * nominal.size() + i);
  return {std::move(nominal), std::move(ranges)};
}

Bound with_axis_moved(const Bound& bound, int64_t from, int64_t to) {
  if (from == to) return bound;
  Ints perm = iota(bound.nominal().rank());
  perm.erase(perm.begin() + from);
  perm.insert(perm.begin() + to, from);
  Tensor nominal = transpose(bound.nominal(), perm);
  if (bound.exact()) return Bound(std::move(nominal));
  Intervals ranges;
  for (const int64_t position : transpose(counting_tensor(bound.nominal().shape()), perm).ints())
    ranges.push_back(bound.range(position));
  return {std::move(nominal), std::move(ranges)};
}

Bounds forms_of_outputs(const SubgraphRunner& runner, const Graph& body, const Bounds& inputs) {
  try {
    return runner.infer(body, inputs);
  } catch (const Error&) {
    if (!std::ranges::all_of(body.outputs, &Port::has_type)) throw;
  }
  Bounds forms;
  for (const Port& port : body.outputs) {
    Shape shape;
    for (const Dimension& dimension : port.dimensions.value_or(std::vector<Dimension>{}))
      shape.push_back(dimension.length.value_or(0));
    forms.emplace_back(Tensor::placeholder(port.type, shape));
  }
  return forms;
}

void require_steady_forms(std::span<const Bound> before, std::span<const Bound> after) {
  for (size_t k = 0; k < before.size(); ++k) {
    OPDIFF_REQUIRE(before[k].nominal().describe() == after[k].nominal().describe(),
                   "the shape of output {} depends on how often the loop runs", k);
  }
}

}  // namespace opdiff

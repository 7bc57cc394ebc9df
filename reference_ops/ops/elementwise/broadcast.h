#pragma once

#include <array>

#include "reference_ops/ops/elementwise/elements.h"
#include "reference_ops/schema/operator.h"

// Loops over operands that broadcast, which read them in place.
namespace opdiff::elementwise {

// The elements of a result in runs, along which each operand either advances or stays.
class Runs {
 public:
  // Every operand must broadcast to `shape`.
  Runs(const Shape& shape, const std::vector<Shape>& operands);

  [[nodiscard]] int64_t size() const { return size_; }
  [[nodiscard]] int64_t length() const { return lengths_[0]; }
  // 1 if the operand advances along a run, and 0 if it stays.
  [[nodiscard]] int64_t step(size_t operand) const { return strides_[operand][0]; }
  // The operand's position for an element of the result.
  [[nodiscard]] int64_t position(size_t operand, int64_t element) const;

 private:
  int64_t size_;
  Ints lengths_;  // of the merged axes, from the innermost
  std::vector<Ints> strides_;
};

// Calls `visit(element of the result, its position in each operand)`, in order.
template <size_t kOperands, class Visit>
void for_each_element(const Runs& runs, Visit visit) {
  std::array<int64_t, kOperands> at{};
  std::array<int64_t, kOperands> steps{};
  for (int64_t i = 0; i < runs.size();) {
    for (size_t k = 0; k < kOperands; ++k) {
      at[k] = runs.position(k, i);
      steps[k] = runs.step(k);
    }
    for (const int64_t end = i + runs.length(); i < end; ++i) {
      visit(i, at);
      for (size_t k = 0; k < kOperands; ++k) at[k] += steps[k];
    }
  }
}

// Two operands, and the shape that they broadcast to.
struct Pair {
  Pair(Tensor first, Tensor second);
  // The node's two inputs. Before opset 7, `axis` says where the axes of the second begin.
  explicit Pair(const Invocation& call);

  [[nodiscard]] Runs runs() const { return {shape, {a.shape(), b.shape()}}; }
  [[nodiscard]] Tensors placeholder(ElementType type) const {
    return {Tensor::placeholder(type, shape)};
  }

  // Rounds `function(a, b)` to the type, for each pair of elements.
  template <class Function>
  [[nodiscard]] Tensor map_reals(ElementType type, Function function) const {
    const RealReader x(a);
    const RealReader y(b);
    RealWriter result(type, shape);
    for_each_element<2>(runs(),
                        [&](int64_t i, auto at) { result.set(i, function(x[at[0]], y[at[1]])); });
    return result.take();
  }

  // The same for the ranges of the two operands, as `model` loads them.
  template <class Function>
  [[nodiscard, gnu::flatten]] Intervals map_ranges(const Bound& first, const Bound& second,
                                                   const ErrorModel& model,
                                                   Function function) const {
    const RangeReader x(first, model);
    const RangeReader y(second, model);
    const Runs all = runs();
    Intervals ranges;
    ranges.reserve(all.size());
    for_each_element<2>(all,
                        [&](int64_t, auto at) { ranges.push_back(function(x[at[0]], y[at[1]])); });
    return ranges;
  }

  // Computes integers of the type of `a` from the positions of their operands.
  using WholeFunction = std::function<WholeResult(int64_t, int64_t)>;
  [[nodiscard]] WholeWriter map_wholes(const WholeFunction& function) const;
  [[nodiscard]] WholeFunction on_wholes(WholeResult (*function)(Whole, Whole)) const;
  // Where an operand is uncertain, the result is what `enclose` gives, or else undefined.
  [[nodiscard]] Bound bound_wholes(const Bound& first, const Bound& second,
                                   const WholeFunction& function,
                                   Interval (*enclose)(Interval, Interval) = nullptr) const;

  Tensor a;
  Tensor b;
  Shape shape;
};

// The attributes that operators with two operands had before opset 7.
std::vector<AttributeRule> old_broadcast_attributes();

// The shape that all of a node's inputs broadcast to. They must have one type.
Shape common_shape(const Invocation& call);

}  // namespace opdiff::elementwise

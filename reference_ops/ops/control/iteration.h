#pragma once

#include "reference_ops/ops/control/subgraph_runner.h"

// What Loop and Scan share.
namespace opdiff {

// Counts the iterations of a loop together with those of all loops inside it, so that nesting
// cannot multiply the limit.
class IterationLimit {
 public:
  static constexpr int64_t kMost = std::min<int64_t>(kMaxElements, 1 << 20);

  IterationLimit();
  IterationLimit(const IterationLimit&) = delete;
  IterationLimit& operator=(const IterationLimit&) = delete;
  ~IterationLimit();

  // Runs the body once, and names the iteration in any error.
  Bounds run(const SubgraphRunner& runner, const Graph& body, Bounds inputs);

 private:
  int64_t own_iterations_ = 0;
};

// Joins the values that a body gives, one in each iteration, along a new first axis.
class Stack {
 public:
  void push(Bound value);
  [[nodiscard]] bool empty() const { return values_.empty(); }
  void reverse();
  // It must not be empty.
  [[nodiscard]] Bound joined() const;

 private:
  Bounds values_;
};

// A placeholder for `count` values like this one.
Bound stack_like(const Bound& value, int64_t count);
// The value at one index of the first axis.
Bound unstacked(const Bound& stack, int64_t index);
// The same elements, with one axis in another place.
Bound with_axis_moved(const Bound& bound, int64_t from, int64_t to);

// The forms of the body's outputs, for a loop that never runs. They are inferred where that is
// possible, and else taken from the declarations, with 0 for an unknown length.
Bounds forms_of_outputs(const SubgraphRunner& runner, const Graph& body, const Bounds& inputs);
// Throws unless each carried value comes back from the body in the form that it went in.
void require_steady_forms(std::span<const Bound> before, std::span<const Bound> after);

}  // namespace opdiff

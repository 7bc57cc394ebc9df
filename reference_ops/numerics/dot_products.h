#pragma once

#include "reference_ops/schema/operator.h"

namespace opdiff {

// The one form behind MatMul, Gemm and summing reductions:
//   y[k, m, n] = alpha · Σ a[k, m, :] · b[k, n, :] / divisor + beta · c[k, m, n]
// Each operand is the positions to read in the node's input of that slot.
struct DotProducts {
  Shape shape;  // of the result
  int64_t batches = 1;
  int64_t rows = 1;
  int64_t columns = 1;
  int64_t depth = 0;
  Ints a{};
  std::optional<Ints> b{};  // absent: all ones
  std::optional<Ints> c{};
  double alpha = 1;
  double beta = 1;
  double divisor = 1;

  [[nodiscard]] Tensor infer(const Invocation& call) const;
  // Floats are correctly rounded. Integers wrap round, and their division truncates.
  [[nodiscard]] Tensor evaluate(const Invocation& call) const;
  [[nodiscard]] Bound bound(const BoundInvocation& bounding) const;
};

// A tensor that holds each element's position in `input`, to be rearranged into an operand. For a
// placeholder it is a placeholder, so that one plan serves inference too.
Tensor positions_in(const Tensor& input);
// The elements of such a tensor, or none of a placeholder.
Ints listed_positions(const Tensor& positions);

// Gives the operator its `infer`, `evaluate` and `bound`, from the function that plans its sums.
Operator summing(DotProducts (*plan)(const Invocation&), Operator op);

}  // namespace opdiff

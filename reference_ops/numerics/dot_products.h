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

  // Floats are correctly rounded. Integers wrap round, and their division truncates.
  [[nodiscard]] Tensor evaluate(const Invocation& call) const;
  [[nodiscard]] Bound bound(const BoundInvocation& bounding) const;
};

}  // namespace opdiff

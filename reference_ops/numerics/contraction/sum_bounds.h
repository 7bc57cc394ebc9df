#pragma once

#include "reference_ops/numerics/bound.h"
#include "reference_ops/numerics/contraction/contraction.h"

namespace opdiff {

// The operands of ProductSums. `c` and `extra_error` may be null.
struct SumOperands {
  const Bound& a;
  const Bound& b;
  const Bound* c = nullptr;
  // A float64 tensor with an allowance for each sum, on top of that for adding its terms.
  const Tensor* extra_error = nullptr;
};

// What a backend may return, if it adds the terms in any order. The result has the type of `a`. The
// model that allows nothing gives an enclosure of the real values.
Bound bound_sums(const ProductSums& sums, const SumOperands& operands, const ErrorModel& model);

}  // namespace opdiff

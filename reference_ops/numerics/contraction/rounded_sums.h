#pragma once

#include "reference_ops/core/tensor.h"
#include "reference_ops/numerics/contraction/contraction.h"

namespace opdiff {

// The result, in the type that a, b and c share. Floats are correctly rounded, and integers wrap
// round. `c` may be null. `definition_only` computes every float with MPFR.
Tensor rounded_sums(const ProductSums& sums, const Tensor& a, const Tensor& b, const Tensor* c,
                    bool definition_only);

}  // namespace opdiff

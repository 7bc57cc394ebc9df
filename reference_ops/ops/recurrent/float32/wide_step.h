#pragma once

#include <cfloat>
#include <cmath>

#include "reference_ops/ops/recurrent/float32/ball.h"
#include "reference_ops/ops/recurrent/float32/cells.h"
#include "reference_ops/ops/recurrent/float32/product_kernels.h"
#include "reference_ops/ops/recurrent/recurrence.h"

namespace opdiff {

// One direction's part of each operand. Those that are left out are null.
struct DirectionWeights {
  const float* w;
  const float* r;
  const float* bias;
  const float* peepholes;
};

// One batch row's step in long double, with sums that are all but exact: the second try, for the
// few units that double precision leaves undecided.
class WideStep {
 public:
  WideStep(const Recurrence& op, const DirectionWeights& weights, const CellOptions& options,
           const float* x, const float* h, const float* c);

  // NaN where it is still undecided.
  CellResult<float> unit(int64_t j);

 private:
  struct Math {
    using Number = long double;
    static constexpr Number kEpsilon = LDBL_EPSILON;
    // From libm's 32 units in the last place, as in numerics/functions.cc.
    static constexpr Number kFunctionError = 70 * LDBL_EPSILON;
    static Number magnitude(Number x) { return std::abs(x); }
    static Number exp(Number x) { return std::exp(x); }
    static Number expm1(Number x) { return std::expm1(x); }
  };
  using Number = Ball<Math>;
  struct Unit;

  const Recurrence& op_;
  const DirectionWeights& weights_;
  const CellOptions& options_;
  ProductKernels kernels_;
  const float* x_;
  const float* h_;
  const float* c_;
  std::vector<Number> reset_h_;  // r ⊙ h, once a unit has needed it
};

}  // namespace opdiff

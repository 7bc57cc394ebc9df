#pragma once

#include <gmpxx.h>

#include "reference_ops/core/tensor.h"

namespace opdiff {

using Rational = mpq_class;

mpz_class floor_of(const Rational& x);
inline mpz_class ceil_of(const Rational& x) { return -floor_of(-x); }

// The element must be finite.
Rational rational_at(const Tensor& tensor, int64_t position);
// Rounds once, to nearest with ties to even. Integers saturate.
void set_rational(Tensor& tensor, int64_t position, const Rational& value);

}  // namespace opdiff

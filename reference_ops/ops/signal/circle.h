#pragma once

#include "reference_ops/numerics/formula/formula.h"

namespace opdiff::formula {

// sin(2π · k/n) for k ≥ 0. The angle is reduced in whole numbers, so rational results are exact.
template <class A>
typename A::Number sine_of_turns(const A& a, int64_t k, int64_t n) {
  int64_t halves = 2 * (k % n);  // the angle is π · halves / n
  const double sign = halves >= n ? -1 : 1;
  halves = std::min(halves % n, n - halves % n);
  if (halves == 0) return a.number(0);
  if (2 * halves == n) return a.number(sign);
  if (6 * halves == n) return a.number(sign / 2);
  return sign * a.sin(static_cast<double>(halves) * a.pi() / static_cast<double>(n));
}

template <class A>
typename A::Number cosine_of_turns(const A& a, int64_t k, int64_t n) {
  return sine_of_turns(a, 4 * k + n, 4 * n);
}

}  // namespace opdiff::formula

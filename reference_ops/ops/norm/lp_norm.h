#pragma once

#include "reference_ops/numerics/formula/formula.h"

namespace opdiff::formula {

// (Σ |x|^p)^(1/p). `for_each` calls its argument with the position of each x in the first input.
template <class A, class ForEach>
typename A::Number lp_norm(const A& a, double p, const ForEach& for_each) {
  auto sum = a.sum();
  for_each([&](int64_t at) {
    const auto x = a.abs(a.input(0, at));
    sum.add(p == 1 || a.is_zero(x) ? x : p == 2 ? x * x : power(a, x, a.number(p)));
  });
  auto total = a.summed(sum, 1);
  if (p == 1 || a.is_zero(total)) return total;
  if (p == 2) return a.approximated(a.sqrt(total));
  // Backends hold 1/p as a float32, whatever the data's type.
  return power(a, total, a.coordinate(a.number(1) / p));
}

}  // namespace opdiff::formula

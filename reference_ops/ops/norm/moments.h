#pragma once

#include "reference_ops/numerics/formula/formula.h"

// The steps that the normalisations share.
namespace opdiff::formula {

// Where an operand has its element for member i of group g: at starts[g] + offsets[i].
struct GroupLayout {
  Ints starts{0};
  Ints offsets{0};

  GroupLayout() = default;
  // A group spans the axes `reduced` of `data`. `operand` must broadcast to `data`.
  GroupLayout(const Shape& data, const Ints& reduced, const Shape& operand);
};

template <class Number>
struct Moments {
  Number mean;
  Number variance;
};

// The moments of one group of the first input. If they are not `centred`, the mean counts as 0.
template <class A>
Moments<typename A::Number> moments_of(const A& a, const GroupLayout& layout, int64_t group,
                                       bool centred = true) {
  const int64_t start = layout.starts[group];
  const auto count = static_cast<double>(layout.offsets.size());
  auto sum = a.sum();
  if (centred) {
    for (const int64_t offset : layout.offsets) sum.add(a.input(0, start + offset));
  }
  const auto mean = sum.total() / count;
  auto squares = a.sum();
  for (const int64_t offset : layout.offsets) {
    const auto deviation = a.input(0, start + offset) - mean;
    squares.add(deviation * deviation);
  }
  auto variance = a.summed(squares, 3) / count;
  const auto computed_mean = a.rounded(a.summed(sum) / count, 2);
  if constexpr (A::kBounds) {
    // E[x²] − E[x]² has these errors too. They also cover two passes, and Welford's updates.
    const double size = computed_mean.magnitude();
    const Ball raw_squares = a.rounded({count * size * size}, 6);
    variance.radius += raw_squares.radius / count + a.sum_error(count, 1, 1) * size * size +
                       2 * size * (computed_mean.radius - mean.radius);
  }
  return {computed_mean, a.rounded(variance, 2)};
}

template <class A>
typename A::Number inverse_deviation(const A& a, const typename A::Number& variance,
                                     double epsilon) {
  return a.approximated(a.reciprocal(a.sqrt(a.rounded(variance + epsilon, 2))));
}

// (x − mean) · factor + bias, which a backend may compute as x · factor + (bias − mean · factor).
template <class A, class Number = typename A::Number>
[[gnu::always_inline]] inline Number standardized(const A& a, const Number& x, const Number& mean,
                                                  const Number& factor, const Number& bias) {
  Number y = (x - mean) * factor + bias;
  if constexpr (A::kBounds) {
    const double terms = (x.magnitude() + mean.magnitude()) * factor.magnitude();
    y.radius += a.rounded({3 * terms + bias.magnitude()}).radius;
  }
  return y;
}

// Throws unless the input has this shape.
void require_parameter_shape(const Invocation& call, size_t slot, const Shape& shape);

inline AttributeRule epsilon_rule() { return {.name = "epsilon", .default_value = 1e-5F}; }

}  // namespace opdiff::formula

#pragma once

#include "reference_ops/numerics/formula/formula.h"

namespace opdiff::formula {

// The softmax of a row, before it is divided by its sum. Softmax and Attention share it.
template <class A>
struct SoftmaxWeights {
  using Number = typename A::Number;

  Number shift;                 // the largest score
  std::vector<Number> weights;  // e^(score − shift)
  Number excess;  // Σ weights − 1, which keeps its accuracy where one score dominates

  // `scores` must not be empty.
  SoftmaxWeights(const A& a, const std::vector<Number>& scores)
      : shift(a.number(0)), excess(a.number(0)) {
    size_t top = 0;
    double largest = -kInfinity;
    for (size_t i = 0; i < scores.size(); ++i) {
      const double score = a.nominal(scores[i]);
      if (score <= largest) continue;
      largest = score;
      top = i;
    }
    shift = a.centre(scores[top]);
    weights.resize(scores.size(), excess);
    for (size_t i = 0; i < scores.size(); ++i) {
      const bool is_masked = i != top && a.is_minus_infinity(scores[i]);
      weights[i] = is_masked ? a.number(0) : weight(a, scores[i]);
    }
    auto sum = a.sum();
    for (size_t i = 0; i < scores.size(); ++i) sum.add(i == top ? weights[i] + -1.0 : weights[i]);
    excess = sum.total();
    if constexpr (A::kBounds)
      excess.radius += a.sum_error(sum.terms(), 1 + excess.magnitude(), 1 + excess.magnitude());
  }

  [[nodiscard]] Number inverse_sum(const A& a) const {
    return a.approximated(a.reciprocal(excess + 1.0));
  }

 private:
  [[nodiscard, gnu::always_inline]] Number weight(const A& a, const Number& score) const {
    Number exponent = score - shift;
    if constexpr (A::kBounds) {
      // The difference is rounded, and so is its product with log2(e). A kernel may also scale the
      // score before it subtracts, or subtract nothing, while e^score cannot overflow.
      const double unshifted = std::min(score.magnitude(), 88.0);
      const double distance = std::abs(exponent.middle);
      exponent.radius +=
          a.model.storage * distance + 2 * a.model.accumulator * (distance + unshifted);
      // A tiny weight may be flushed, or stop at the smallest that the kernel's exp gives.
      return a.approximated(a.exp(exponent)).widened(a.model.flushed);
    }
    return a.exp(exponent);
  }
};

}  // namespace opdiff::formula

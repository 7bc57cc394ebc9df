#pragma once

#include "reference_ops/numerics/formula/formula.h"

// Interpolation at a coordinate that is itself uncertain. The filters are continuous, so it is
// enough to take every sample that some coordinate in the range would weigh.
namespace opdiff::formula {

template <class Number>
struct SampleTap {
  int64_t index;  // negative for a sample that counts as 0
  Number weight;
};

template <class Number>
using SampleTaps = std::vector<SampleTap<Number>>;

// Whether a coordinate is known well enough to list its taps.
inline bool is_located(Interval x) {
  return x.bounded() && x.high - x.low < 4 && x.magnitude() < 0x1p40;
}

// Keys' filter with A = −3/4, at a distance t.
template <class A, class Number>
Number cubic_weight(const A& a, const Number& t) {
  const Number near = a.clamp(t, 0, 1);
  const Number far = a.clamp(t, 1, 2);
  return (near + -1.0) * ((1.25 * near + -1.0) * near + -1.0) +
         -0.75 * (far + -1.0) * (far + -2.0) * (far + -2.0);
}

// The samples around x, which must be located. Their indices may lie outside the axis.
template <class A, class Number>
SampleTaps<Number> taps_around(const A& a, const Number& x, bool is_cubic) {
  const Interval range = a.range(x);
  const int64_t more = is_cubic ? 1 : 0;
  const int64_t last = static_cast<int64_t>(std::floor(range.high)) + 1 + more;
  SampleTaps<Number> taps;
  for (int64_t i = static_cast<int64_t>(std::floor(range.low)) - more; i <= last; ++i) {
    const Number distance = a.abs(static_cast<double>(i) - x);
    taps.push_back({i, is_cubic ? cubic_weight(a, distance) : a.clamp(1.0 - distance, 0, 1)});
  }
  return taps;
}

// The taps of some axes and of one more, whose length is `length`. Zero weights are left out.
template <class A, class Number>
SampleTaps<Number> cross_taps(const A& a, const SampleTaps<Number>& outer,
                              const SampleTaps<Number>& inner, int64_t length) {
  SampleTaps<Number> taps;
  for (const auto& first : outer) {
    for (const auto& second : inner) {
      if (a.is_zero(first.weight) || a.is_zero(second.weight)) continue;
      const bool is_outside = first.index < 0 || second.index < 0;
      taps.push_back(
          {is_outside ? -1 : first.index * length + second.index, first.weight * second.weight});
    }
  }
  return taps;
}

// Σ weight · X over one plane of the first input. `weight_error` is the error of evaluating a
// weight, in roundoffs.
template <class A, class Number>
Number interpolate(const A& a, const SampleTaps<Number>& taps, int64_t start, double weight_error) {
  const auto sample = [&](int64_t index) {
    return index < 0 ? a.number(0) : a.input(0, start + index);
  };
  auto sum = a.sum();
  if constexpr (A::kBounds) {
    for (const auto& tap : taps) sum.add(tap.weight.middle * sample(tap.index));
    Ball y = a.summed(sum, 4);
    // The weights sum to 1 wherever the coordinate is, so moving it costs only the local slope.
    for (const auto& tap : taps) {
      const Ball x = sample(tap.index);
      y.radius += tap.weight.radius * (x - Ball{y.middle}).magnitude() +
                  weight_error * a.model.geometry * x.magnitude();
    }
    return y;
  }
  for (const auto& tap : taps) sum.add(tap.weight * sample(tap.index));
  return sum.total();
}

// A result of unknown value. On the fast path, it leaves the element to the definition.
template <class A>
typename A::Number unknown_number(const A& a) {
  return a.number(0) * a.number(kInfinity);
}

}  // namespace opdiff::formula

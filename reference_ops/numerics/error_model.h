#pragma once

#include <optional>

#include "reference_ops/core/element_type.h"
#include "reference_ops/core/profile.h"
#include "reference_ops/numerics/interval.h"

namespace opdiff {

// The arithmetic that a backend is allowed. An unset part follows the tensor's own type.
struct Precision {
  std::optional<ElementType> storage{};      // operands, states and results
  std::optional<ElementType> accumulator{};  // sums; unset: float32 for 16-bit tensors
  std::optional<ElementType> activation{};
  bool fixed_point_resize = false;   // short weights; integers are also rounded between axes
  std::optional<Profile> profile{};  // of TFLite's integer operators; unset: any sound rounding

  // An NPU's own arithmetic between ONNX's Quantize and Dequantize nodes, of this integer type.
  std::optional<ElementType> quantized{};

  // Allows each sum its typical error and not its worst one, by counting only a few roundings for
  // each term. Single elements may then lie outside their bounds, so this serves only to judge the
  // RMS error of a whole tensor.
  bool has_typical_sums = false;

  friend bool operator==(const Precision&, const Precision&) = default;
};

// How far a correct implementation may stray from the real value; docs/numerics.md derives each
// term. The default model allows nothing, so that its intervals enclose the real value itself.
struct ErrorModel {
  double operand = 0;      // relative error of loading an operand into narrower storage
  double storage = 0;      // unit roundoff of a stored value
  double accumulator = 0;  // unit roundoff of one addition in a sum
  double activation = 0;   // absolute error of sigmoid and tanh
  double geometry = 0;     // unit roundoff of Resize coordinates and weights
  double flushed = 0;      // magnitudes below this may become zero
  double largest = DBL_MAX;
  double most_roundings = HUGE_VAL;  // that sum_error counts for one term

  static ErrorModel of(ElementType type, const Precision& precision);

  // The relative error of each term in a sum of `terms` products, in any order.
  [[nodiscard]] double sum_error(double terms) const;

  // An operand, as the implementation may hold it.
  [[nodiscard]] Interval load(Interval x) const {
    if (!x.bounded() || x.magnitude() * (1 + operand) > largest) return Interval::unbounded();
    // A subnormal value is rounded as coarsely as the smallest normal one.
    return x.is_zero() ? x : flush(widen(x, operand * std::max(x.magnitude(), flushed)));
  }
  // A result after `roundings` roundings.
  [[nodiscard]] Interval store(Interval x, double roundings = 1) const {
    if (!x.bounded() || x.magnitude() > largest) return Interval::unbounded();
    return x.is_zero() ? x : widen(x, roundings * storage * x.magnitude() + flushed);
  }

 private:
  [[nodiscard]] Interval flush(Interval x) const {
    return x.low < flushed && x.high > -flushed ? hull(x, {}) : x;
  }
};

}  // namespace opdiff

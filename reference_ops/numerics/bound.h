#pragma once

#include <optional>

#include "reference_ops/core/tensor.h"
#include "reference_ops/numerics/error_model.h"

namespace opdiff {

// What a correct implementation may return for one tensor: certain bits, or a range per element.
class Bound {
 public:
  explicit Bound(Tensor exact = {}) : nominal_(std::move(exact)) {}
  Bound(Tensor nominal, Intervals ranges)
      : nominal_(std::move(nominal)), ranges_(std::move(ranges)) {}
  // Takes the middles of the ranges as the nominal tensor.
  Bound(ElementType type, const Shape& shape, Intervals ranges);

  // Exact integers, but for those whose real value, `reals`, does not fit the type. ONNX does not
  // say what overflow gives: some backends wrap round, and others saturate.
  static Bound unless_overflowed(Tensor wrapped, const std::vector<double>& reals);

  [[nodiscard]] bool exact() const { return !ranges_; }
  // Whether the specification leaves the value of some element open.
  [[nodiscard]] bool has_undefined_element() const {
    return ranges_ && !std::ranges::all_of(*ranges_, &Interval::bounded);
  }
  // The exact tensor, or one inside the ranges.
  [[nodiscard]] const Tensor& nominal() const { return nominal_; }
  [[nodiscard]] Interval range(int64_t position) const;
  [[nodiscard]] Intervals ranges() const;
  // float64 [2, elements]: the lowest values, then the highest.
  [[nodiscard]] Tensor limits() const;
  // The ranges once an implementation has loaded them as operands, which may round or flush them.
  [[nodiscard]] Intervals loaded(const ErrorModel& model) const;

  // The number of terms in the sum that gave each element. A later Add may be fused into that sum
  // as one more term, and is then allowed the error of the whole sum.
  int64_t summed_terms = 1;

 private:
  Tensor nominal_;
  std::optional<Intervals> ranges_;
};

using Bounds = std::vector<Bound>;

}  // namespace opdiff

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
  // Takes the ranges' middles as typical.
  Bound(ElementType type, const Shape& shape, Intervals ranges);

  // Exact integers, but for those whose real value, `reals`, does not fit the type. ONNX does not
  // say what overflow gives: some backends wrap round, and others saturate.
  static Bound unless_overflowed(Tensor wrapped, const std::vector<double>& reals);

  [[nodiscard]] bool exact() const { return !ranges_; }
  // The exact tensor, or one inside the ranges.
  [[nodiscard]] const Tensor& nominal() const { return nominal_; }
  [[nodiscard]] Interval range(int64_t position) const;
  [[nodiscard]] Intervals ranges() const;
  // float64 [2, elements]: the lowest values, then the highest.
  [[nodiscard]] Tensor limits() const;
  // The ranges as an operator's operands.
  [[nodiscard]] Intervals loaded(const ErrorModel& model) const;

  // Of the sum that gave each element: an Add may be fused into it as one more term.
  int64_t summed_terms = 1;

 private:
  Tensor nominal_;
  std::optional<Intervals> ranges_;
};

using Bounds = std::vector<Bound>;

}  // namespace opdiff

#pragma once

#include "reference_ops/schema/operator.h"

// Writes updates into a copy of the data, or combines them with it. Each element of the result is
// rounded once, however many updates reach it.
namespace opdiff {

// In the order of the choices of Scatter's `reduction`.
enum class MergeRule { kReplace, kAdd, kMultiply, kMax, kMin };

struct Merge {
  MergeRule rule;
  Ints targets;  // for each update, its flat position in the data; negative if it is dropped

  // Of several updates that replace one element, the last stays.
  [[nodiscard]] Tensor evaluate(const Tensor& data, const Tensor& updates,
                                const EvaluationOptions& options) const;
  // An element that different updates replace is undefined.
  [[nodiscard]] Bound bound(const Bound& data, const Bound& updates,
                            const Precision& precision) const;
};

}  // namespace opdiff

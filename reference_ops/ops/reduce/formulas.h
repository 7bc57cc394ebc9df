#pragma once

#include "reference_ops/numerics/real.h"
#include "reference_ops/ops/reduce/groups.h"
#include "reference_ops/schema/operator.h"

namespace opdiff::reduce {

// A function of any number of numbers.
struct Formula {
  // The definition, whose value the reference rounds once.
  Real (*exact)(std::span<const double> values, int bits);
  // What an implementation may give. Under the default model it encloses the exact value.
  Interval (*enclose)(std::span<const Interval> ranges, const ErrorModel& model);
  WholeResult (*on_integers)(std::span<const Whole> values, const TypeInfo& type);

  // Both apply it to each group of the data. `shape` is that of the result.
  [[nodiscard]] Tensor evaluate(const Tensor& data, const Groups& groups, const Shape& shape,
                                const EvaluationOptions& options) const;
  [[nodiscard]] Bound bound(const Bound& data, const Groups& groups, const Shape& shape,
                            const ErrorModel& model) const;
};

extern const Formula kSum;
extern const Formula kMean;
extern const Formula kSumOfMagnitudes;
extern const Formula kSumOfSquares;
extern const Formula kEuclideanNorm;
extern const Formula kLogOfSum;
extern const Formula kLogSumExp;
extern const Formula kProduct;

}  // namespace opdiff::reduce

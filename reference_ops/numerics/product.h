#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "reference_ops/numerics/error_model.h"

namespace opdiff {

// Encloses x · Wᵀ for a fixed matrix W, as computed in any order under an error model.
class ProductEnclosure {
 public:
  // `weights` is [outputs, depth], row-major. `terms` counts the whole sum that each product is
  // part of, which may be more than `depth`.
  ProductEnclosure(std::span<const Interval> weights, int64_t outputs, int64_t depth, int64_t terms,
                   const ErrorModel& model);

  // `x` is [rows, depth]; the result is [rows, outputs].
  [[nodiscard]] Intervals operator()(std::span<const Interval> x, int64_t rows) const;

 private:
  int64_t outputs_;
  int64_t depth_;
  double relative_error_;
  double underflow_;
  double largest_;
  std::vector<double> middle_;
  std::vector<double> magnitude_;  // of the middle
  std::vector<double> radius_;     // empty where every weight is a point
};

}  // namespace opdiff

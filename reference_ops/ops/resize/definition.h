#pragma once

#include "reference_ops/ops/resize/geometry.h"

namespace opdiff {

// The definition of linear and cubic Resize: the weighted sum in exact rationals, rounded once.
class ResizeDefinition {
 public:
  ResizeDefinition(const ResizeGeometry& geometry, const Tensor& x);

  // Sets one element of `y`, which must not be an extrapolated one.
  void compute(Tensor& y, int64_t position);

 private:
  struct Tap {
    int64_t index;
    Rational weight;
  };
  // Rationals cannot hold infinity or NaN, so such terms are summed apart.
  struct Sum {
    Rational finite = 0;
    double non_finite = 0;
  };

  const std::vector<Tap>& taps(size_t axis, int64_t j);
  // Resamples `axis` and all later ones, in the block of X with this number.
  Sum resample(const Ints& index, size_t axis, int64_t block);

  const ResizeGeometry& geometry_;
  const Tensor& x_;
  std::vector<std::map<int64_t, std::vector<Tap>>> taps_;
};

}  // namespace opdiff

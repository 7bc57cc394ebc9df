#pragma once

#include "reference_ops/numerics/rational.h"
#include "reference_ops/ops/resize/parameters.h"

namespace opdiff {

// Where the output samples of one axis lie in the input: at slope · j + offset, exactly.
struct ResizeAxis {
  int64_t in = 0;
  int64_t out = 0;
  Rational slope = 1;
  Rational offset = 0;
  Rational filter_scale = 1;  // below 1, antialiasing widens the filter by its inverse
  NearestMode nearest = NearestMode::kFloor;
  bool crops = false;
  double cancelled = 0;       // the size of terms that cancel in the offset
  bool float32_exact = true;  // no usual way of computing the coordinates in float32 rounds

  // TFLite only: the coordinates as its kernel rounds them, and the error of a fixed-point slope.
  Floats rounded{};
  double slope_error = 0;

  [[nodiscard]] Rational coordinate(int64_t j) const {
    return rounded.empty() ? Rational(slope * j + offset) : Rational(rounded[j]);
  }
  // The largest error in computing coordinate(j) with this unit roundoff.
  [[nodiscard]] double coordinate_error(int64_t j, double roundoff) const;
  // True where the output is extrapolation_value.
  [[nodiscard]] bool outside(const Rational& x) const { return crops && (x < 0 || x > in - 1); }
  [[nodiscard]] bool is_exact_in_float32(int64_t j) const;
  [[nodiscard]] int64_t nearest_index(const Rational& x) const;
  [[nodiscard]] bool copies() const {
    return in == out && offset == 0 && (slope == 1 || out == 1) && filter_scale == 1;
  }
};

struct ResizeGeometry {
  ResizeGeometry() = default;
  explicit ResizeGeometry(const Invocation& call);

  ResizeParameters parameters;
  std::vector<ResizeAxis> axes;  // one for each axis of X
  Shape output_shape;
};

}  // namespace opdiff

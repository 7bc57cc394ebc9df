#pragma once

#include "reference_ops/schema/operator.h"

namespace opdiff {

// Each enum is in the order of its list of names, with the default first.
enum class ResizeMode { kNearest, kLinear, kCubic };
enum class CoordinateMode {
  kHalfPixel,
  kPytorchHalfPixel,
  kAlignCorners,
  kAsymmetric,
  kTfCropAndResize,
  kHalfPixelSymmetric,
  kTfHalfPixelForNn,
};
enum class NearestMode { kRoundPreferFloor, kRoundPreferCeil, kFloor, kCeil };
enum class AspectPolicy { kStretch, kNotLarger, kNotSmaller };

inline const std::vector<std::string_view> kResizeModes{"nearest", "linear", "cubic"};
inline const std::vector<std::string_view> kOldResizeModes{"nearest", "linear"};  // up to opset 10
inline const std::vector<std::string_view> kCoordinateModes{
    "half_pixel",         "pytorch_half_pixel",   "align_corners",       "asymmetric",
    "tf_crop_and_resize", "half_pixel_symmetric", "tf_half_pixel_for_nn"};
inline const std::vector<std::string_view> kNearestModes{"round_prefer_floor", "round_prefer_ceil",
                                                         "floor", "ceil"};
inline const std::vector<std::string_view> kAspectPolicies{"stretch", "not_larger", "not_smaller"};

// A checked Resize or Upsample node of any opset, in the terms of the newest.
struct ResizeParameters {
  ResizeParameters() = default;
  explicit ResizeParameters(const Invocation& call);

  ResizeMode mode = ResizeMode::kNearest;
  CoordinateMode coordinates = CoordinateMode::kAsymmetric;
  std::optional<NearestMode> nearest;  // absent before opset 11, where it depends on the scale
  AspectPolicy policy = AspectPolicy::kStretch;
  double cubic_a = 0;
  double extrapolation = 0;
  bool exclude_outside = false;
  bool antialias = false;

  // Exactly one of scales and sizes is filled, with an entry for each of `axes`.
  Ints axes;
  std::vector<double> scales;
  Ints sizes;
  std::vector<double> roi;  // all starts, then all ends; filled only when cropping

  [[nodiscard]] bool crops() const { return coordinates == CoordinateMode::kTfCropAndResize; }
};

}  // namespace opdiff

#include "reference_ops/ops/resize/geometry.h"

#include "reference_ops/ops/resize/readings.h"

namespace opdiff {
namespace {

// The roundings on the longest usual way to a coordinate, with a margin.
constexpr double kCoordinateRoundings = 6;

Rational half() { return {1, 2}; }

bool is_float32(const Rational& x) {
  const auto nearby = static_cast<float>(x.get_d());
  return std::isfinite(nearby) && Rational(nearby) == x;
}

struct Extent {
  Rational scale;
  int64_t out;
};

Rational ratio(int64_t out, int64_t in) {
  OPDIFF_REQUIRE(in > 0 || out == 0, "an axis of length 0 cannot be resized to length {}", out);
  return in == 0 ? Rational(1) : Rational(out) / in;
}

// floor(in · scale + addend).
int64_t scaled_length(const Invocation& call, int64_t in, const Rational& scale,
                      const Rational& addend) {
  const mpz_class length = floor_of(scale * in + addend);
  if (length > kMaxElements)
    throw SizeLimitError(fmt::format("length {} at scale {} is past the limit of {} elements", in,
                                     scale.get_d(), kMaxElements));
  if (!call.reads(kFloat32Length)) return length.get_si();
  const float product = static_cast<float>(in) * static_cast<float>(scale.get_d());
  return static_cast<int64_t>(product + addend.get_d());
}

Extent extent_of(const Invocation& call, const ResizeParameters& resize, size_t i) {
  const Shape& shape = call.inputs[0]->shape();
  const int64_t in = shape[resize.axes[i]];
  if (!resize.scales.empty()) {
    Rational covered = resize.scales[i];
    if (resize.crops() && call.reads(kRoiScalesLength)) {
      covered *= abs(Rational(resize.roi[resize.axes.size() + i]) - resize.roi[i]);
    }
    return {resize.scales[i], scaled_length(call, in, covered, 0)};
  }
  Rational scale = ratio(resize.sizes[i], in);
  if (resize.policy == AspectPolicy::kStretch) return {scale, resize.sizes[i]};
  for (size_t other = 0; other < resize.axes.size(); ++other) {
    const Rational candidate = ratio(resize.sizes[other], shape[resize.axes[other]]);
    scale = resize.policy == AspectPolicy::kNotLarger ? std::min(scale, candidate)
                                                      : std::max(scale, candidate);
  }
  return {scale, scaled_length(call, in, scale, half())};
}

// Spreads the output from `first` to `last`, which are fractions of the input's span.
void span_corners(ResizeAxis& axis, const Rational& length, const Rational& first,
                  const Rational& last) {
  const int64_t span = axis.in - 1;
  axis.slope = length > 1 ? Rational((last - first) * span / (length - 1)) : Rational(0);
  axis.offset = first * span;
  if (axis.crops && length <= 1) axis.offset = (first + last) * span / 2;
}

void place_samples(const Invocation& call, const ResizeParameters& resize, size_t i,
                   const Rational& scale, ResizeAxis& axis) {
  const Rational corner_length =
      call.reads(kFractionalAlignCorners) ? Rational(scale * axis.in) : Rational(axis.out);
  axis.slope = 1 / scale;
  axis.offset = half() / scale - half();
  axis.float32_exact = is_float32(scale);
  const bool is_old = !resize.nearest;
  switch (is_old && call.reads(kOldHalfPixel) ? CoordinateMode::kHalfPixel : resize.coordinates) {
    case CoordinateMode::kHalfPixel:
      break;
    case CoordinateMode::kHalfPixelSymmetric:
      axis.offset += Rational(axis.in) / 2 * (1 - axis.out / (scale * axis.in));
      axis.cancelled = static_cast<double>(axis.in);
      axis.float32_exact = axis.float32_exact && scale * axis.in == axis.out;
      break;
    case CoordinateMode::kPytorchHalfPixel:
      if (axis.out == 1) axis.offset = 0;
      break;
    case CoordinateMode::kAsymmetric:
      axis.offset = 0;
      break;
    case CoordinateMode::kTfHalfPixelForNn:
      axis.offset = half() / scale;
      break;
    case CoordinateMode::kAlignCorners:
      span_corners(axis, corner_length, 0, 1);
      axis.float32_exact = true;
      break;
    case CoordinateMode::kTfCropAndResize: {
      const double first = resize.roi[i];
      const double last = resize.roi[resize.axes.size() + i];
      axis.crops = true;
      span_corners(axis, corner_length, first, last);
      axis.cancelled = (std::abs(first) + std::abs(last)) * static_cast<double>(axis.in);
      axis.float32_exact = true;
    }
  }
  axis.float32_exact = axis.float32_exact && is_float32(axis.slope) && is_float32(axis.offset);
}

}  // namespace

bool ResizeAxis::is_exact_in_float32(int64_t j) const {
  if (j == 0 && offset == 0) return true;
  // A crop's product may come before its division by the output's span.
  return float32_exact && is_float32(slope * j) && is_float32(coordinate(j)) &&
         (!crops || is_float32(slope * j * (out - 1)));
}

double ResizeAxis::coordinate_error(int64_t j, double roundoff) const {
  const double terms = std::abs(slope.get_d()) * static_cast<double>(j) + std::abs(offset.get_d());
  return kCoordinateRoundings * roundoff * (terms + cancelled + 1) +
         slope_error * static_cast<double>(j + 3);
}

int64_t ResizeAxis::nearest_index(const Rational& x) const {
  const mpz_class index = nearest == NearestMode::kRoundPreferFloor  ? ceil_of(x - half())
                          : nearest == NearestMode::kRoundPreferCeil ? floor_of(x + half())
                          : nearest == NearestMode::kFloor           ? floor_of(x)
                                                                     : ceil_of(x);
  return index < 0 ? 0 : index > in - 1 ? in - 1 : index.get_si();
}

ResizeGeometry::ResizeGeometry(const Invocation& call)
    : parameters(call), output_shape(call.inputs[0]->shape()) {
  for (const int64_t length : output_shape) axes.push_back({length, length});
  for (size_t i = 0; i < parameters.axes.size(); ++i) {
    ResizeAxis& axis = axes[parameters.axes[i]];
    Extent extent = extent_of(call, parameters, i);
    output_shape[parameters.axes[i]] = axis.out = extent.out;
    if (axis.out == 0) continue;
    if (call.reads(kScaleFromLengths)) extent.scale = ratio(axis.out, axis.in);
    const bool copied = (call.reads(kUnitScaleIsCopied) && extent.scale == 1) ||
                        (call.reads(kSameLengthIsCopied) && axis.out == axis.in);
    if (copied) continue;
    place_samples(call, parameters, i, extent.scale, axis);
    if (parameters.antialias && extent.scale < 1) axis.filter_scale = extent.scale;
    const bool ceils = extent.scale < 1 && !call.reads(kFloorWhenShrinking);
    const bool rounds = call.reads(kOldNearestRounds) || call.reads(kOldHalfPixel);
    const NearestMode old_rule = rounds  ? NearestMode::kRoundPreferFloor
                                 : ceils ? NearestMode::kCeil
                                         : NearestMode::kFloor;
    axis.nearest = parameters.nearest.value_or(old_rule);
  }
  element_count(output_shape);
}

}  // namespace opdiff

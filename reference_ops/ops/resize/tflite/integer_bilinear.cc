#include "reference_ops/ops/resize/tflite/integer_bilinear.h"

#include <cmath>

#include "reference_ops/numerics/fixed_point.h"

namespace opdiff::tfl {
namespace {

// The two pixels that an output reads on one axis, and the weight of the second.
template <class Weight>
struct Taps {
  int64_t low;
  int64_t high;
  Weight weight;
};

struct Corners {
  int64_t top_left;
  int64_t top_right;
  int64_t bottom_left;
  int64_t bottom_right;
};

// `blend` takes the corners, and the weights of the right and the bottom ones.
template <class Place, class Blend>
Tensor resample(const Tensor& x, const ImageAxis& rows, const ImageAxis& columns, Place place,
                Blend blend) {
  const int64_t channels = x.shape()[3];
  Tensor y(x.type(), {x.shape()[0], rows.out, columns.out, channels});
  for (int64_t pixel = 0; pixel * channels < y.size(); ++pixel) {
    const int64_t image = pixel / (rows.out * columns.out);
    const auto down = place(rows, pixel / columns.out % rows.out);
    const auto across = place(columns, pixel % columns.out);
    for (int64_t c = 0; c < channels; ++c) {
      const auto at = [&](int64_t row, int64_t column) {
        return x.int_at(((image * rows.in + row) * columns.in + column) * channels + c);
      };
      const Corners corners{at(down.low, across.low), at(down.low, across.high),
                            at(down.high, across.low), at(down.high, across.high)};
      y.set_bits(pixel * channels + c, blend(corners, across.weight, down.weight));
    }
  }
  return y;
}

// The kernels do not cap `low`, and read past the input where it needs that.
Taps<int64_t> fixed_taps(const ImageAxis& axis, int64_t j) {
  const int64_t position = axis.fixed_position(j);
  const int64_t low = std::clamp<int64_t>(position / 1024, 0, axis.in - 1);
  return {low, std::min((position + 1023) / 1024, axis.in - 1), position - 1024 * low};
}

int64_t fixed_blend(const Corners& p, int64_t u, int64_t v) {
  return shift_away((p.top_left * (1024 - u) + p.top_right * u) * (1024 - v) +
                        (p.bottom_left * (1024 - u) + p.bottom_right * u) * v,
                    20);
}

Taps<float> float_taps(const ImageAxis& axis, int64_t j) {
  const float position = axis.linear_position(j);
  const int64_t low = std::clamp<int64_t>(std::llround(std::floor(position)), 0, axis.in - 1);
  return {low, std::min<int64_t>(std::llround(std::ceil(position)), axis.in - 1),
          position - static_cast<float>(low)};
}

// The sum with a half is itself rounded to float32, as in the kernels.
int64_t half_up(float value) { return std::llround(std::trunc(value + 0.5F)); }

int64_t float_blend(const Corners& p, float u, float v) {
  const auto real = [](int64_t value) { return static_cast<float>(value); };
  return half_up(real(p.top_left) * (1 - v) * (1 - u) + real(p.bottom_left) * v * (1 - u) +
                 real(p.top_right) * (1 - v) * u + real(p.bottom_right) * v * u);
}

int64_t weights_first_blend(const Corners& p, float u, float v) {
  const auto real = [](int64_t value) { return static_cast<float>(value); };
  return half_up(real(p.top_left) * ((1 - v) * (1 - u)) + real(p.top_right) * ((1 - v) * u) +
                 real(p.bottom_left) * (v * (1 - u)) + real(p.bottom_right) * (v * u));
}

Taps<int64_t> xnnpack_taps(const ImageAxis& axis, int64_t j) {
  const float offset = axis.half_pixel ? 0.5F * axis.scale() - 0.5F : 0;
  const float position =
      std::clamp(static_cast<float>(j) * axis.scale() + offset, 0.0F, static_cast<float>(axis.in));
  const int64_t low = std::min(static_cast<int64_t>(position), axis.in - 1);
  return {low, std::min(low + 1, axis.in - 1),
          std::llrint((position - static_cast<float>(low)) * 2048)};
}

int64_t xnnpack_blend(const Corners& p, int64_t u, int64_t v) {
  const int64_t top = 2048 * p.top_left + (p.top_right - p.top_left) * u;
  const int64_t bottom = 2048 * p.bottom_left + (p.bottom_right - p.bottom_left) * u;
  return shift_up(2048 * top + (bottom - top) * v, 22);
}

}  // namespace

Tensor integer_bilinear(const Tensor& x, const ImageAxis& rows, const ImageAxis& columns,
                        Profile profile) {
  if (profile == Profile::kXnnpack && x.type_info().bits == 8)
    return resample(x, rows, columns, xnnpack_taps, xnnpack_blend);
  if (x.type() != ElementType::kUint8) return resample(x, rows, columns, fixed_taps, fixed_blend);
  return resample(x, rows, columns, float_taps,
                  profile == Profile::kLitertOptimized ? weights_first_blend : float_blend);
}

}  // namespace opdiff::tfl

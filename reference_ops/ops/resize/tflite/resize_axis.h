#pragma once

#include <cstdint>

namespace opdiff::tfl {

// One spatial axis of RESIZE_BILINEAR or RESIZE_NEAREST_NEIGHBOR.
struct ImageAxis {
  int64_t in;
  int64_t out;
  bool align_corners;
  bool half_pixel;

  [[nodiscard]] int64_t in_span() const { return align_corners && out > 1 ? in - 1 : in; }
  [[nodiscard]] int64_t out_span() const { return align_corners && out > 1 ? out - 1 : out; }
  [[nodiscard]] float scale() const {
    return static_cast<float>(in_span()) / static_cast<float>(out_span());
  }

  // Where output j lies, as the reference kernels round it.
  [[nodiscard]] float nearest_position(int64_t j) const {
    return (static_cast<float>(j) + (half_pixel ? 0.5F : 0)) * scale();
  }
  [[nodiscard]] float linear_position(int64_t j) const {
    return nearest_position(j) - (half_pixel ? 0.5F : 0);
  }

  // The same with 10 fraction bits. The error of the slope adds up, and can carry it past the
  // input.
  [[nodiscard]] int64_t fixed_position(int64_t j) const {
    const int64_t slope = (1024 * in_span() + out_span() / 2) / out_span();
    return j * slope + (half_pixel ? slope / 2 - 512 : 0);
  }
};

}  // namespace opdiff::tfl

#include "reference_ops/ops/resize/float32/planes.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <functional>
#include <utility>

#include "reference_ops/numerics/simd/dispatch.h"
#include "reference_ops/ops/resize/definition.h"
#include "reference_ops/ops/resize/float32/kernels.h"
#include "reference_ops/ops/resize/whole_numbers.h"

namespace opdiff {
namespace {

// Ties are common, and no enclosure can decide one. But with whole weights, a sum of inputs that
// are multiples of g is exact while its magnitudes stay below 2^51 · g. With a divisor below this
// limit, the quotient in double is then a tie of float32 only if the real one is.
constexpr double kLargestExactDivisor = 0x1p27;

// Resamples planes of [rows, columns, channels].
class PlaneResampler {
 public:
  PlaneResampler(WholeFilters down, const WholeFilters& across, int64_t columns, int64_t channels)
      : down_(std::move(down)),
        taps_across_(across.taps),
        in_width_(columns * channels),
        out_width_(std::ssize(across.divisors) * channels),
        width_(round_up(out_width_, lanes_)),
        may_be_exact_(down_.largest_sum * across.largest_sum < kLargestExactDivisor),
        indices_(width_ * taps_across_),
        weights_(width_ * taps_across_),
        divisors_(2 * width_, 1),
        slots_(down_.taps, {-1, 0, std::vector<double>(2 * width_)}),
        rows_(down_.taps),
        results_(width_) {
    for (int64_t at = 0; at < out_width_; ++at) {
      const int64_t j = at / channels;
      divisors_[at] = across.divisors[j];
      divisors_[width_ + at] = 1 / across.divisors[j];
      for (int64_t tap = 0; tap < taps_across_; ++tap) {
        const int64_t place = (at / lanes_ * taps_across_ + tap) * lanes_ + at % lanes_;
        indices_[place] =
            static_cast<int32_t>(across.indices[j * taps_across_ + tap] * channels + at % channels);
        weights_[place] = across.weights[j * taps_across_ + tap];
      }
    }
  }

  [[nodiscard]] int64_t in_width() const { return in_width_; }
  [[nodiscard]] int64_t out_width() const { return out_width_; }
  void forget_rows() {
    for (Slot& slot : slots_) slot.row = -1;
  }

  // Output row i of the plane at `x`. False if it holds NaN for undecided elements.
  bool resample_row(const float* x, int64_t i, float* y) {
    double least = HUGE_VAL;
    for (int64_t tap = 0; tap < down_.taps; ++tap) {
      const Slot& slot = across_row(x, down_.indices[i * down_.taps + tap]);
      rows_[tap] = slot.sums.data();
      least = std::min(least, slot.least);
    }
    // The roundings are of each weight and divisor, each product and sum, the quotient, and the
    // ends of the enclosure.
    const double relative_error =
        static_cast<double>(down_.taps + taps_across_ + 12) * (DBL_EPSILON / 2);
    const bool undecided = kernels_.down(
        {rows_.data(), &down_.weights[i * down_.taps], down_.taps, width_, divisors_.data(),
         down_.divisors[i], least * 0x1p27, relative_error / down_.divisors[i], results_.data()});
    std::copy_n(results_.data(), out_width_, y);
    return !undecided;
  }

 private:
  // An input row, resampled across. Those of one output row are consecutive, so they never clash.
  struct Slot {
    int64_t row;
    double least;  // its inputs are multiples of a power of two above 2^-24 times this
    std::vector<double> sums;
  };

  const Slot& across_row(const float* x, int64_t row) {
    Slot& slot = slots_[row % down_.taps];
    if (std::exchange(slot.row, row) == row) return slot;
    const float* values = x + row * in_width_;
    kernels_.across(
        {values, indices_.data(), weights_.data(), taps_across_, width_, slot.sums.data()});
    slot.least = may_be_exact_ ? kernels_.least_magnitude(values, in_width_) : 0;
    return slot;
  }

  ResizeKernels kernels_ = chosen_kernels<ResizeKernels>();
  int64_t lanes_ = chosen_lanes();
  WholeFilters down_;
  int64_t taps_across_;
  int64_t in_width_;
  int64_t out_width_;
  int64_t width_;
  bool may_be_exact_;
  std::vector<int32_t> indices_;
  std::vector<double> weights_;
  std::vector<double> divisors_;
  std::vector<Slot> slots_;
  std::vector<const double*> rows_;
  std::vector<float> results_;
};

}  // namespace

std::optional<Tensor> interpolate_in_vectors(const ResizeGeometry& geometry, const Tensor& x) {
  const std::vector<ResizeAxis>& axes = geometry.axes;
  if (x.type() != ElementType::kFloat32 || geometry.parameters.crops() || x.rank() < 2 ||
      element_count(geometry.output_shape) == 0)
    return std::nullopt;
  int64_t last = x.rank() - 1;
  while (last > 1 && axes[last].copies()) --last;
  if (!std::all_of(axes.begin(), axes.begin() + last - 1, std::mem_fn(&ResizeAxis::copies)))
    return std::nullopt;
  const ResizeAxis& vertical = axes[last - 1];
  const int64_t channels = AroundAxis(x.shape(), last).inner;
  std::optional<WholeFilters> down = whole_filters(geometry.parameters, vertical);
  const std::optional<WholeFilters> across = whole_filters(geometry.parameters, axes[last]);
  if (!down || !across || (down->taps + across->taps) * axes[last].out * channels > kMaxElements)
    return std::nullopt;

  PlaneResampler resampler(std::move(*down), *across, axes[last].in, channels);
  ResizeDefinition definition(geometry, x);
  Tensor y = Tensor::unwritten(x.type(), geometry.output_shape);
  const std::span<float> results = y.writable_values<float>();
  const float* plane = x.values<float>().data();
  for (int64_t at = 0; at < y.size(); plane += vertical.in * resampler.in_width()) {
    resampler.forget_rows();
    for (int64_t i = 0; i < vertical.out; ++i, at += resampler.out_width()) {
      if (resampler.resample_row(plane, i, &results[at])) continue;
      for (int64_t j = at; j < at + resampler.out_width(); ++j) {
        if (std::isnan(results[j])) definition.compute(y, j);
      }
    }
  }
  return y;
}

}  // namespace opdiff

#include "reference_ops/ops/recurrent/layer_norm.h"

namespace opdiff {
namespace {

// The integer kernel holds the mean and the result with 10 fraction bits, and 1 / n with 20.
constexpr double kResultStep = 0x1p-10;
constexpr double kReciprocalStep = 0x1p-20;

Interval square(Interval x) { return clamp(x * x, 0, DBL_MAX); }

}  // namespace

void standardise(Intervals& row, const ErrorModel& model, double step) {
  const auto count = static_cast<double>(row.size());
  const Interval n = Interval::point(count);
  const double relative = model.sum_error(count + 4);
  Interval sum;
  double magnitudes = 0;
  double squares = 0;
  for (const Interval& x : row) {
    sum = sum + x;
    magnitudes += x.magnitude() / count;
    squares += x.magnitude() * x.magnitude() / count;
  }
  const Interval mean = widen(sum / n, relative * magnitudes + step * kResultStep);
  Interval spread;
  for (Interval& x : row) {
    x = model.store(x - mean);
    spread = spread + square(x);
  }
  // Also covers the form mean(x²) − mean², which the integer kernel truncates.
  const double truncation = step == 0 ? 0 : 2 * step * step + count * kReciprocalStep * squares;
  const Interval variance = clamp(widen(spread / n, relative * squares + truncation), 0, DBL_MAX) +
                            Interval::point(kLayerNormEpsilon);
  const Interval deviation =
      model.store(outward(std::sqrt(variance.low), std::sqrt(variance.high)), 4);
  for (Interval& x : row) x = widen(model.store(x / deviation), step == 0 ? 0 : kResultStep);
}

}  // namespace opdiff

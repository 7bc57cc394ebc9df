#include "reference_ops/ops/resize/definition.h"

#include "reference_ops/ops/resize/filter.h"

namespace opdiff {

ResizeDefinition::ResizeDefinition(const ResizeGeometry& geometry, const Tensor& x)
    : geometry_(geometry), x_(x), taps_(x.rank()) {}

void ResizeDefinition::compute(Tensor& y, int64_t position) {
  const Sum sum = resample(unflatten(position, y.shape()), 0, 0);
  if (sum.non_finite == 0) {
    set_rational(y, position, sum.finite);
  } else {
    y.set_real(position, sum.non_finite);
  }
}

const std::vector<ResizeDefinition::Tap>& ResizeDefinition::taps(size_t axis, int64_t j) {
  std::vector<Tap>& taps = taps_[axis][j];
  if (!taps.empty()) return taps;
  const ResizeParameters& resize = geometry_.parameters;
  const ResizeAxis& along = geometry_.axes[axis];
  const Rational x = along.coordinate(j);
  const Rational reach = filter_support(resize) / along.filter_scale;
  const int64_t last = floor_of(x + reach).get_si();
  Rational total = 0;
  for (int64_t i = ceil_of(x - reach).get_si(); i <= last; ++i) {
    const int64_t index = std::clamp<int64_t>(i, 0, along.in - 1);
    const auto weight = filter_weight<Rational>(resize, abs(i - x) * along.filter_scale);
    if (weight == 0 || (resize.exclude_outside && index != i)) continue;
    taps.push_back({index, weight});
    total += weight;
  }
  OPDIFF_REQUIRE(total != 0, "the weights must not sum to 0, but do for output {} of axis {}", j,
                 axis);
  for (Tap& tap : taps) tap.weight /= total;
  return taps;
}

ResizeDefinition::Sum ResizeDefinition::resample(const Ints& index, size_t axis, int64_t block) {
  if (axis == index.size()) {
    const double value = x_.real_at(block);
    return std::isfinite(value) ? Sum{rational_at(x_, block), 0} : Sum{0, value};
  }
  const int64_t first = block * x_.shape()[axis];
  if (geometry_.axes[axis].copies()) return resample(index, axis + 1, first + index[axis]);
  Sum sum;
  for (const Tap& tap : taps(axis, index[axis])) {
    const Sum term = resample(index, axis + 1, first + tap.index);
    sum.finite += tap.weight * term.finite;
    sum.non_finite += sgn(tap.weight) * term.non_finite;
  }
  return sum;
}

}  // namespace opdiff

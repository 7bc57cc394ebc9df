#include "reference_ops/numerics/bound.h"

namespace opdiff {

Bound::Bound(ElementType type, const Shape& shape, Intervals ranges) : nominal_(type, shape) {
  for (int64_t i = 0; i < std::ssize(ranges); ++i) nominal_.set_real(i, ranges[i].middle());
  ranges_ = std::move(ranges);
}

Bound Bound::unless_overflowed(Tensor wrapped, const std::vector<double>& reals) {
  Bound bound(std::move(wrapped));
  for (int64_t i = 0; i < std::ssize(reals); ++i) {
    // Wrapping moves a value by the type's whole range, which is far more than `reals` are rounded.
    const double half_range = std::ldexp(0.5, bound.nominal_.type_info().bits);
    if (std::abs(reals[i] - bound.nominal_.real_at(i)) < half_range) continue;
    if (bound.exact()) bound.ranges_ = bound.ranges();
    (*bound.ranges_)[i] = Interval::unbounded();
  }
  return bound;
}

Interval Bound::range(int64_t position) const {
  if (ranges_) return (*ranges_)[position];
  const double value = nominal_.real_at(position);
  const bool rounded = std::abs(value) >= 0x1p53 && nominal_.type_info().is_integer();
  return rounded ? outward(value, value) : Interval::point(value);
}

Intervals Bound::ranges() const {
  if (ranges_) return *ranges_;
  Intervals result(nominal_.size());
  for (int64_t i = 0; i < std::ssize(result); ++i) result[i] = range(i);
  return result;
}

Tensor Bound::limits() const {
  std::vector<double> ends;
  for (const bool high : {false, true}) {
    for (const Interval& range : ranges()) {
      const Interval known = range.bounded() ? range : Interval::unbounded();
      ends.push_back(high ? known.high : known.low);
    }
  }
  return Tensor::from_reals(ElementType::kFloat64, {2, nominal_.size()}, ends);
}

Intervals Bound::loaded(const ErrorModel& model) const {
  Intervals result = ranges();
  for (Interval& element : result) element = model.load(element);
  return result;
}

}  // namespace opdiff

#include "reference_ops/ops/elementwise/elements.h"

namespace opdiff::elementwise {

Whole whole_at(const Tensor& tensor, int64_t position) {
  if (tensor.type_info().kind == TypeKind::kSigned) return tensor.int_at(position);
  return tensor.bits_at(position);
}

Interval RangeReader::unusual(Interval x, int64_t i) const {
  if (x.bounded()) return model_.load(x);
  const bool is_certain = bound_.exact() || (is_point(x) && x.low == values_[i]);
  return is_certain && model_.operand == 0 ? x : Interval::unbounded();
}

void WholeWriter::set(int64_t i, const WholeResult& result) {
  tensor_.set_bits(i, result.wrapped);
  // Wrapping moves a value by the type's whole range, which is far more than `real` is rounded.
  const auto half_range = static_cast<double>(uint64_t{1} << (tensor_.type_info().bits - 1));
  const double held = tensor_.real_at(i);
  if (!(std::abs(result.real - held) < half_range)) {
    allow(i, Interval::unbounded());
  } else if (!result.slack.is_zero()) {
    allow(i, Interval::point(held) + result.slack);
  }
}

Bound WholeWriter::bound() const {
  if (open_.empty()) return Bound(tensor_);
  const TypeInfo& type = tensor_.type_info();
  Intervals ranges = Bound(tensor_).ranges();
  for (const auto& [i, range] : open_) {
    // Adding zero turns -0 into 0.
    const Interval whole{std::ceil(range.low) + 0.0, std::floor(range.high)};
    const bool fits = whole.low >= static_cast<double>(type.lowest()) &&
                      whole.high <= static_cast<double>(type.highest());
    ranges[i] = fits ? hull(ranges[i], whole) : Interval::unbounded();
  }
  return {tensor_, std::move(ranges)};
}

Bound exact_if_certain(Tensor nominal, Intervals ranges) {
  for (int64_t i = 0; i < nominal.size(); ++i) {
    if (!is_point(ranges[i]) || ranges[i].low != nominal.real_at(i))
      return {std::move(nominal), std::move(ranges)};
  }
  return Bound(std::move(nominal));
}

}  // namespace opdiff::elementwise

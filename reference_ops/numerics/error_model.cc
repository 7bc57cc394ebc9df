#include "reference_ops/numerics/error_model.h"

namespace opdiff {
namespace {

constexpr double kActivationRoundoffs = 16;       // of float32 or float64
constexpr double kNarrowActivationRoundoffs = 4;  // of a 16-bit type, on top
constexpr double kStoredPartialSums = 4;
// The RMS error of a sum of terms of both signs, added one by one, is below one roundoff of the sum
// of their magnitudes, whatever their number.
constexpr double kTypicalRoundings = 8;

double roundoff(ElementType type) { return info(type).format.unit_roundoff(); }

ElementType coarser(ElementType own, std::optional<ElementType> declared) {
  return declared && roundoff(*declared) > roundoff(own) ? *declared : own;
}

}  // namespace

ErrorModel ErrorModel::of(ElementType type, const Precision& precision) {
  const ElementType own = info(type).is_wide_float() ? type : ElementType::kFloat32;
  const ElementType working = info(own).bits < 32 ? ElementType::kFloat32 : own;
  const ElementType storage = coarser(own, precision.storage);
  const ElementType activation = coarser(own, precision.activation);
  const FloatFormat& own_format = info(own).format;
  const FloatFormat& stored = info(storage).format;

  ErrorModel model;
  model.storage = roundoff(storage);
  model.operand = storage == own ? 0 : 2 * model.storage;  // a conversion may truncate
  model.accumulator = roundoff(coarser(working, precision.accumulator));
  model.activation = info(activation).bits < 32
                         ? kActivationRoundoffs * roundoff(ElementType::kFloat32) +
                               kNarrowActivationRoundoffs * roundoff(activation)
                         : kActivationRoundoffs * roundoff(activation);
  // Scales are float32 in the file, whatever the data's type.
  model.geometry = roundoff(ElementType::kFloat32);
  model.flushed = std::max(stored.smallest_normal(), own_format.smallest_normal());
  model.largest = std::min(stored.largest, own_format.largest);
  if (precision.has_typical_sums) model.most_roundings = kTypicalRoundings;
  return model;
}

double ErrorModel::sum_error(double terms) const {
  const double narrow_partials = storage > accumulator ? kStoredPartialSums * storage : 0;
  return std::expm1(std::min(terms, most_roundings) * accumulator) + narrow_partials;
}

}  // namespace opdiff

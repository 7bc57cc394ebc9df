#pragma once

#include "reference_ops/numerics/bound.h"

// What an operator may take for granted about a bound, where it decides something by its values.
namespace opdiff {

// Whether the range holds only one value of the type.
inline bool holds_one_value(Interval range, const TypeInfo& type) {
  if (!range.bounded()) return false;
  return type.is_float() ? range.low == range.high : std::ceil(range.low) >= std::floor(range.high);
}

// Whether every element can only be its nominal value. An input that is left out is certain.
inline bool is_certain(const Bound* bound) {
  if (!bound || bound->exact()) return true;
  for (int64_t i = 0; i < bound->nominal().size(); ++i) {
    if (!holds_one_value(bound->range(i), bound->nominal().type_info())) return false;
  }
  return true;
}

// Storage narrower than the tensor's type rounds even what is only copied.
inline bool copies_exactly(const Bound& data, const Precision& precision) {
  const TypeInfo& type = data.nominal().type_info();
  return data.exact() &&
         (!type.is_wide_float() || ErrorModel::of(type.type, precision).operand == 0);
}

// The ranges of the elements, as an implementation may hold them.
inline Intervals held_ranges(const Bound& data, const Precision& precision) {
  const TypeInfo& type = data.nominal().type_info();
  return type.is_float() ? data.loaded(ErrorModel::of(type.type, precision)) : data.ranges();
}

// Bounds that allow any values in place of these.
inline Bounds any_values_for(const Tensors& nominals) {
  Bounds bounds;
  for (const Tensor& nominal : nominals)
    bounds.emplace_back(nominal, Intervals(nominal.size(), Interval::unbounded()));
  return bounds;
}

}  // namespace opdiff

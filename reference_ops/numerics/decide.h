#pragma once

#include <optional>

#include "reference_ops/core/element_type.h"
#include "reference_ops/numerics/interval.h"

namespace opdiff {

// The fast path's test: the correctly rounded value, if both ends of its enclosure agree on it.
inline std::optional<double> decide(Interval enclosure, const TypeInfo& type) {
  if (!enclosure.bounded()) return std::nullopt;
  // Adding zero turns an exact -0 into +0; only underflow gives -0.
  const double low = type.round(enclosure.low + 0.0);
  const double high = type.round(enclosure.high + 0.0);
  if (low != high || std::signbit(low) != std::signbit(high)) return std::nullopt;
  return low;
}

}  // namespace opdiff

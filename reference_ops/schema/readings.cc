#include "reference_ops/schema/readings.h"

namespace opdiff {

Readings Readings::with(const Reading& reading) const {
  Readings result = *this;
  if (!has(reading)) result.members_.push_back(&reading);
  return result;
}

Readings Readings::with(const Readings& more) const {
  Readings result = *this;
  for (const Reading* reading : more.members_) result = result.with(*reading);
  return result;
}

}  // namespace opdiff

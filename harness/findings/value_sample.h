#pragma once

#include "harness/diagnose/diagnosis.h"

namespace opdiff {

// A checksum of the wrong outputs of one case. A fault without a name cannot be imitated, so this
// is the only way to notice that a second fault has joined it in the same cases.
struct ValueSample {
  std::string line;
  double checksum = 0;
  double tolerance = 0;  // the most that correct rounding may move the checksum

  [[nodiscard]] bool agrees_with(const ValueSample& other) const;
};

ValueSample sample_of(const Trial& trial);

// Whether the fault has no name, and its wrong values can be expected again in another run.
bool has_repeatable_values(const Diagnosis& diagnosis);

}  // namespace opdiff

#pragma once

#include <map>

#include "reference_ops/core/profile.h"
#include "targets/case.h"

namespace opdiff {

// A backend's integers beside those of one profile.
struct ProfileResult {
  std::vector<Tensors> expected;
  int64_t steps_off;  // the largest difference; 0: equal bit for bit
};
using ProfileResults = std::map<Profile, ProfileResult>;

// For `declared` alone if that can compute the case, and otherwise for each profile that can.
// Empty if no output's bits depend on the profile, or an output has the wrong type or shape.
ProfileResults compare_with_profiles(const Case& test, const std::vector<Tensors>& actual,
                                     std::optional<Profile> declared);

}  // namespace opdiff

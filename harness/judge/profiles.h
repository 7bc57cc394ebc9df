#pragma once

#include <map>

#include "reference_ops/core/profile.h"
#include "targets/case.h"

namespace opdiff {

// How a backend's integer outputs compare with those of one profile.
struct ProfileResult {
  std::vector<Tensors> expected;
  int64_t steps_off;  // the largest difference in quantisation steps; 0 if they are equal
};
using ProfileResults = std::map<Profile, ProfileResult>;

// Compares the outputs with the `declared` profile if that can compute the case, and otherwise with
// each profile that can. The result is empty if no output depends on the profile, or if an output
// has the wrong type or shape.
ProfileResults compare_with_profiles(const Case& test, const std::vector<Tensors>& actual,
                                     std::optional<Profile> declared);

}  // namespace opdiff

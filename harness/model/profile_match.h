#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "reference_ops/core/profile.h"

namespace opdiff {

// A layer whose bits depend on the profile, and how far the target is from each that was tried.
struct IntegerLayer {
  std::string title;
  std::map<Profile, int64_t> steps_off;
};

// Which profiles a target follows through a model.
struct ProfileMatch {
  // The layers are in the order in which they ran.
  explicit ProfileMatch(const std::vector<IntegerLayer>& all);

  // Those that it equals in every layer, or else up to the one where it leaves them all.
  std::vector<Profile> profiles;
  int64_t layers = 0;  // how many were compared
  std::optional<std::string> left_at;
  int64_t steps_off = 0;  // from the nearest of `profiles`, in that layer
};

}  // namespace opdiff

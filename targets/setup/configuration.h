#pragma once

#include "targets/remote/place.h"

namespace opdiff {

// An entry of opdiff.toml.
struct NamedTarget {
  std::string target;
  TextMap options;
  Place place;
  std::optional<Seconds> timeout{};
};

// From $OPDIFF_CONFIG, or else from opdiff.toml in the current folder, if there is one.
std::map<std::string, NamedTarget, std::less<>> named_targets();

}  // namespace opdiff

#pragma once

#include "targets/setup/target_name.h"

namespace opdiff {

struct ReleaseRow {
  Strings versions;
  bool runs_backwards;  // from a newer release to an older one
};

// The releases of the target's wheel that pip lists for this Python, from `first` to `last`. Either
// may be the older, and may leave out zeros at its end. Throws if pip does not list one of them.
ReleaseRow releases_from_to(const TargetName& target, const std::string& first,
                            const std::string& last);

}  // namespace opdiff

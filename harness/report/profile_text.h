#pragma once

#include "harness/campaign/profile_tally.h"

namespace opdiff {

// Which profile the backend equals, or how far it is off. One line for each sentence; none if no
// case depended on a profile.
Strings profile_lines(const ProfileTally& tally);

}  // namespace opdiff

#pragma once

#include "harness/findings/finding.h"

namespace opdiff {

// The finding for a shrunk case, with its trigger but without a headline. `showing` are the cases
// that show the same fault, from the nearest to the farthest, which is the likeliest to have
// another cause. `passing` are the neighbours that do not show it.
Finding make_finding(const Trial& failed, const Trial& shrunk, const Trials& showing,
                     const Trials& passing, bool ran_out_of_time);

}  // namespace opdiff

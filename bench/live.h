#pragma once

#include "bench/contrast.h"
#include "bench/timing.h"

namespace opdiff {

// Times a fresh pair of processes: the old target's, then the new one's.
using PairTimer = std::function<std::vector<ProcessTiming>(int round)>;

// Takes pairs until the steady time is clearly within the threshold or past it, or `budget` is
// spent. What seems worse counts only if a whole second set of pairs agrees.
void contrast_live(Contrast& contrast, const PairTimer& time_pair, const Criteria& criteria,
                   Seconds budget);

}  // namespace opdiff

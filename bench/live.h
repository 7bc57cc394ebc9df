#pragma once

#include "bench/contrast.h"
#include "bench/timing.h"

namespace opdiff {

// Times a fresh pair of processes: the old target's, then the new one's.
using PairTimer = std::function<std::vector<ProcessTiming>(int round)>;

// Times six pairs or more, until the ratios so far are enough or `budget` is spent.
void take_pairs(Contrast& contrast, const PairTimer& time_pair, const Criteria& criteria,
                Seconds budget, const std::function<bool(const Contrast&)>& is_enough);

// Times pairs until the median is clearly within the threshold or past it, or `budget` is spent. A
// regression counts only if a whole second set of pairs confirms it.
void contrast_live(Contrast& contrast, const PairTimer& time_pair, const Criteria& criteria,
                   Seconds budget);

}  // namespace opdiff

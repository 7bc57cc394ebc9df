#pragma once

#include "harness/diagnose/cached_runner.h"
#include "harness/diagnose/symptom.h"
#include "harness/findings/finding.h"

namespace opdiff {

// Simplifies the case for as long as the cause stays the same.
// Returns the trials on the way, from `start` to the simplest.
Trials shrink(const Trial& start, CachedRunner& runner, const SameCause& same_cause);

// For fallbacks, which all look alike. Many a device takes only some ranks, so a lower rank is kept
// only if it does not take the blame from a feature.
Trials shrink_rank_last(const Trial& start, CachedRunner& runner, const SameCause& same_cause);

// The cases one step from a shrunk one, simpler or not.
Trials neighbours_of(const Trial& shrunk, CachedRunner& runner, const SameCause& same_cause,
                     bool with_variations);
// The same case with other values, until `wanted` of them share the cause or `tries` are used up.
Trials reseeded(const Trial& shrunk, CachedRunner& runner, const SameCause& same_cause,
                size_t wanted, size_t tries);

Trials those_of(Trials trials, const SameCause& test);

// The finding for a shrunk case, with its trigger, but without a name yet.
// `showing` runs from the nearest case to the farthest, which is the likeliest to have another
// cause.
Finding make_finding(const Trial& failed, const Trial& shrunk, const Trials& showing,
                     const Trials& passing, const CachedRunner& runner);

}  // namespace opdiff

#pragma once

#include "harness/diagnose/cached_runner.h"

// Shrinks a case line, and runs the cases around the shrunk one.
namespace opdiff {

// Simplifies the case for as long as the cause stays the same. Returns the trials on the way, from
// `start` to the simplest.
Trials shrink(const Trial& start, CachedRunner& runner, const SameCause& same_cause);

// The same for a CPU fallback. Every fallback gives the same message, and a lower rank may fall
// back for another reason. So the rank is lowered only if the case still needs the same features.
Trials shrink_rank_last(const Trial& start, CachedRunner& runner, const SameCause& same_cause);

// The cases that are one simplification away from `shrunk`.
Trials simpler_neighbours(const Trial& shrunk, CachedRunner& runner, const SameCause& same_cause);
// Those, and the cases in which one of its keys has another value.
Trials all_neighbours(const Trial& shrunk, CachedRunner& runner, const SameCause& same_cause);
// Runs the case with up to `tries` other seeds, and returns the first `wanted` that show the cause.
Trials reseeded(const Trial& shrunk, CachedRunner& runner, const SameCause& same_cause,
                size_t wanted, size_t tries);

// The trials that pass the test.
Trials those_of(Trials trials, const SameCause& test);

}  // namespace opdiff

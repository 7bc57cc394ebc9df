#pragma once

#include "harness/diagnose/cached_runner.h"

// Shrinks a case line, and runs the cases around the shrunk one.
namespace opdiff {

// Simplifies the case for as long as the cause stays the same, and returns the simplest. Each step
// is tried with up to `seeds` seeds. The case keeps its own seed only if it needs it, so that cases
// of one cause tend to end in the same line.
const Trial& shrink(const Trial& start, CachedRunner& runner, const SameCause& same_cause,
                    int seeds = 1);

// Runs each of the specs that is valid, as CachedRunner::attempt_for does.
Trials run_each(const std::vector<Spec>& specs, CachedRunner& runner, const SameCause& same_cause,
                int seeds);
// Runs the case with up to `tries` other seeds, and returns the first `wanted` that show the cause.
Trials reseeded(const Trial& shrunk, CachedRunner& runner, const SameCause& same_cause,
                size_t wanted, size_t tries);

// The trials that pass the test.
Trials those_of(Trials trials, const SameCause& test);

}  // namespace opdiff

#pragma once

#include "harness/diagnose/cached_runner.h"
#include "harness/findings/finding_set.h"

namespace opdiff {

// Shrinks a failed trial, names its cause and learns what triggers it. Where the case also shows
// faults that are already known, the finding is about what those leave unexplained.
Finding diagnose(const Trial& failed, const FindingSet& known_findings, CachedRunner& runner);

// A test for the runs that are refused, fall back, crash or hang as `failure` does, whatever names
// and sizes their messages quote.
std::function<bool(const Execution&)> fails_like(const Failure& failure);

}  // namespace opdiff

#pragma once

#include "harness/diagnose/cached_runner.h"
#include "harness/findings/finding_set.h"

namespace opdiff {

// Shrinks a failed trial, names its cause and learns what triggers it. Where the case also shows
// faults that are already known, the finding is about what those leave unexplained.
Finding diagnose(const Trial& failed, const FindingSet& known_findings, CachedRunner& runner);

// What happened, without the conditions: "refused at load".
std::string headline_of(const Failure& failure);

}  // namespace opdiff

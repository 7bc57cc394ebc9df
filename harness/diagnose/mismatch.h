#pragma once

#include "harness/diagnose/cached_runner.h"
#include "harness/findings/finding_set.h"

namespace opdiff {

// The diagnosis of a trial that gave wrong outputs.
Finding diagnose_outputs(const Trial& failed, const FindingSet& known_findings,
                         CachedRunner& runner);

}  // namespace opdiff

#pragma once

#include "harness/diagnose/cached_runner.h"
#include "harness/findings/finding_set.h"

namespace opdiff {

// Shrinks a trial that gave wrong outputs, and names their cause: by a fault hypothesis if one
// fits, and otherwise by their symptom.
Finding diagnose_outputs(const Trial& failed, const FindingSet& known_findings,
                         CachedRunner& runner);

}  // namespace opdiff

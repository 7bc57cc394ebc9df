#pragma once

#include "targets/target.h"

namespace opdiff {

struct PackedResult {
  Execution execution;
  bool ran_alone;
};

// Runs independent cases side by side in one model, for a target that takes seconds for each. A
// model that fails is halved until the failure belongs to one case.
std::vector<PackedResult> run_packed(const std::vector<const Case*>& cases, Target& target,
                                     Seconds timeout);

}  // namespace opdiff

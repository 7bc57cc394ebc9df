#pragma once

#include "harness/judge/target_session.h"

namespace opdiff {

// Runs independent cases side by side in one model, for a target that takes seconds to load one. A
// model that fails is halved until the failure belongs to one case.
std::vector<EarlierRun> run_packed(const std::vector<const Case*>& cases, Target& target,
                                   Seconds timeout);

}  // namespace opdiff

#pragma once

#include "harness/judge/target_session.h"

namespace opdiff::api {

// A bound does not survive many layers. So if a trial of a user's model is inconclusive, this
// judges its nodes as `check` does. The trial passes if they all do, and else becomes the first
// piece of the model that fails.
void judge_folder_by_nodes(Trial& trial, const TargetSession& target_session);

}  // namespace opdiff::api

#pragma once

#include "harness/judge/trial.h"

namespace opdiff {

// For each call, the bounds that a finding's scripts hold the outputs to. A call has none if the
// reference cannot compute the case.
std::vector<Bounds> script_bounds(const Trial& trial, const AccuracyPolicy& policy);

}  // namespace opdiff

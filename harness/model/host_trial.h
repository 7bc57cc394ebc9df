#pragma once

#include "harness/judge/trial.h"

namespace opdiff {

// Holds a target's outputs to what can be asked of any model: the count, types and shapes of
// `expected`, which are a host's, and finite values wherever those have them. The outcome is a
// mismatch or inconclusive, and never a pass.
Trial held_to_host(Case test, Execution execution, const std::vector<Tensors>& expected);

}  // namespace opdiff

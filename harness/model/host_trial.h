#pragma once

#include "harness/judge/trial.h"

namespace opdiff {

// Compares a target's outputs with a host's, which are `expected`. The host may be the wrong one,
// so this asks only for the same count, types and shapes, and for finite values where the host has
// them. The outcome is a mismatch or inconclusive, and never a pass.
Trial held_to_host(Case test, Execution execution, const std::vector<Tensors>& expected);

}  // namespace opdiff

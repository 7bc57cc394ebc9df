#pragma once

#include "fuzz/faults/hypothesis.h"
#include "harness/judge/target_session.h"

// Without VNNI, x86 adds two products of bytes in 16 bits, which large weights overflow. Which
// products are paired is up to each kernel, so no change to the reference imitates that. It is told
// by an experiment instead, since in a wide layer a coarse precision would seem to explain it.
namespace opdiff {

// It names the cause, and fits no trial by itself.
const FaultHypothesis& product_overflow();

// Runs the trial's nodes twice more, with the same real weights: once stored as even integers, and
// once as half of those with twice the scale. It is true if only the first is wrong.
bool has_product_overflow(const Trial& trial, const TargetSession& target_session);

}  // namespace opdiff

#pragma once

#include "fuzz/faults/hypothesis.h"

// The causes of an `imprecise` outcome.
namespace opdiff {

// The inputs in `slots` are rounded to a 16-bit type. `what` is the sentence's subject and verb.
void add_rounded_inputs(Hypotheses& hypotheses, const OpTypes& op_types, std::string_view id,
                        std::string_view what, const std::vector<size_t>& slots);
// The operators' sigmoid and tanh are only as precise as a 16-bit type.
void add_coarse_activations(Hypotheses& hypotheses, const OpTypes& op_types);

// Those that hold for a whole graph: narrower storage, arithmetic and sums, and other profiles.
Hypotheses precision_hypotheses();

}  // namespace opdiff

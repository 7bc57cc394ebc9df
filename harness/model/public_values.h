#pragma once

#include "reference_ops/core/graph.h"

namespace opdiff {

// What a reproducer may take from a user's model, since it tells nothing about that model.

// Whether all elements are one number of a well-known formula, such as 0.5, the root of 2 or 1e-5.
// Optimisers recognise GELU and layer norm by such numbers.
bool is_public_constant(const Tensor& value);

// Whether every operator, in subgraphs too, is the format's own or in a backend's published domain.
bool has_only_public_operators(const Graph& graph);

}  // namespace opdiff

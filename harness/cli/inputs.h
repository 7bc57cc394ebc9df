#pragma once

#include "reference_ops/core/graph.h"

namespace opdiff {

// From the user's NAME=FILE arguments.
NamedTensors read_inputs(const Strings& arguments, const Graph& graph);

}  // namespace opdiff

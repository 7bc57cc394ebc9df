#pragma once

#include "fuzz/model_inputs.h"
#include "reference_ops/core/graph.h"

namespace opdiff {

// From the user's NAME=FILE arguments.
NamedTensors read_inputs(const Strings& arguments, const Graph& graph);
// The same, with the other inputs generated. `shapes` are NAME=LENGTHS arguments.
ModelInputs model_inputs(const Graph& graph, const Strings& files, const Strings& shapes);

}  // namespace opdiff

#pragma once

#include "reference_ops/core/graph.h"

namespace opdiff::tfl {

// Only an LSTM may write a variable tensor: any other writer makes a cycle for the runtime's
// partitioner. So each state that other nodes update becomes a resource variable, which starts at
// zero.
Graph with_resource_variables(Graph graph);

}  // namespace opdiff::tfl

#pragma once

#include "reference_ops/operator.h"

namespace opdiff {

// What a correct implementation in `precision` may return for each of the graph's outputs.
//
// `observed` holds a backend's outputs in order, or nothing. With them, each recurrent step and
// each later node starts from what the backend itself computed, so errors do not pile up.
Bounds bound_graph(const Graph& graph, const NamedTensors& inputs, const Precision& precision,
                   Readings readings = {}, const Tensors& observed = {});

}  // namespace opdiff

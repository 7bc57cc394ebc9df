#pragma once

#include "reference_ops/schema/operator.h"

namespace opdiff {

using NamedBounds = std::map<std::string, Bound, std::less<>>;

// What a correct implementation in `precision` may return for each of the graph's outputs.
//
// `observed` holds a backend's outputs in order, or nothing. With them, each recurrent step and
// each later node starts from what the backend itself computed, so errors do not pile up.
//
// `given` takes the place of inputs and variables of those names. It comes back with the
// variables as this call leaves them.
Bounds bound_graph(const Graph& graph, const NamedTensors& inputs, const Precision& precision,
                   const Readings& readings = {}, const Tensors& observed = {},
                   NamedBounds* given = nullptr);

}  // namespace opdiff

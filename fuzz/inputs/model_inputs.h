#pragma once

#include "reference_ops/core/graph.h"

namespace opdiff {

// By the name of an input, its shape; or by the name of a symbolic length, that length.
using ShapeChoices = std::map<std::string, Shape, std::less<>>;

struct ModelInputs {
  NamedTensors tensors;
  Strings generated;  // "x float32[1,16]", for each that was not given
};

// Adds to `given` each input that the model needs. docs/check.md states the defaults.
ModelInputs complete_inputs(const Graph& graph, NamedTensors given, const ShapeChoices& shapes);

}  // namespace opdiff

#pragma once

#include "reference_ops/core/graph.h"

namespace opdiff {

// By the name of an input, its shape; or by the name of a symbolic length, that length.
using ShapeChoices = std::map<std::string, Shape, std::less<>>;

struct ModelInputs {
  NamedTensors tensors;
  Strings generated;  // "x float32[1,16]", for each that was not given
};

// Values that most operators can take. 1 is a valid token, mask, length, scale and speed.
Tensor stand_in_values(std::string_view name, ElementType type, const Shape& shape);

// Adds to `given` each input that the model needs. docs/check.md states the defaults.
ModelInputs complete_inputs(const Graph& graph, NamedTensors given, const ShapeChoices& shapes);

}  // namespace opdiff

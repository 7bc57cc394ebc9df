#pragma once

#include "fuzz/inputs/model_inputs.h"

namespace opdiff::api {

// From the user's --input arguments: NAME=FILE, or a .npz file with arrays named like the inputs.
// Floats are converted to the input's float type, and integers to its integer type, with a note.
NamedTensors read_inputs(const Strings& arguments, const Graph& graph);

// The same, with the other inputs generated. `shapes` are NAME=LENGTHS arguments.
ModelInputs model_inputs(const Graph& graph, const Strings& files, const Strings& shapes);

ShapeChoices parse_shapes(const Strings& arguments);

}  // namespace opdiff::api

#pragma once

#include "fuzz/inputs/model_inputs.h"

namespace opdiff::api {

// A folder of like files gets its notes only for the first.
enum class Notes { kSent, kLeftOut };

// Splits NAME=FILE. Names and paths may both hold '=', so the ports' own names decide where. The
// port is null if the argument names none.
std::pair<const Port*, std::string> port_and_file(const std::string& argument,
                                                  const std::vector<Port>& ports);

// From the user's --input arguments: NAME=FILE, or a .npz file with arrays named like the inputs.
// Floats are converted to the input's float type, and integers to its integer type, with a note.
NamedTensors read_inputs(const Strings& arguments, const Graph& graph, Notes notes = Notes::kSent);

// The same, with the other inputs generated. `shapes` are NAME=LENGTHS arguments.
ModelInputs model_inputs(const Graph& graph, const Strings& files, const Strings& shapes);

ShapeChoices parse_shapes(const Strings& arguments);

}  // namespace opdiff::api

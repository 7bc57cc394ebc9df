#pragma once

#include "targets/case.h"

namespace opdiff {

bool has_tflite_identifier(std::string_view bytes);

// A case without calls. The bytes are verified before any of them is used.
Case read_tflite(std::string_view bytes);

// One subgraph. It passes over the tensors that a Graph cannot hold, and marks them as opaque.
Graph read_any_tflite(const std::string& bytes, int64_t subgraph);
// Every tensor of the graph must be declared.
std::string write_tflite(const Graph& graph);

}  // namespace opdiff

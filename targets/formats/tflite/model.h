#pragma once

#include "targets/case.h"

namespace opdiff {

bool has_tflite_identifier(std::string_view bytes);

struct TfliteSignature {
  std::string name;
  int64_t subgraph;
};
// The file's signatures, in the order of their subgraphs. The first subgraph is always among them,
// if need be without a name.
std::vector<TfliteSignature> tflite_signatures(const std::string& bytes);
// The subgraph of that signature; the first for "". Throws if there is none of that name.
int64_t subgraph_of_signature(const std::string& bytes, const std::string& name);

// Reads a model as a case without calls. The bytes are verified before any of them is used.
Case read_tflite(std::string_view bytes, int64_t subgraph = 0);

// Reads one subgraph with any operators. It skips the tensors that a Graph cannot hold, and marks
// them as opaque.
Graph read_any_tflite(const std::string& bytes, int64_t subgraph);
// Every tensor of the graph must be declared.
std::string write_tflite(const Graph& graph);

}  // namespace opdiff

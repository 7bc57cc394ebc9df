#pragma once

#include <onnx/onnx_pb.h>

#include "reference_ops/core/graph.h"
#include "targets/platform/files.h"

// What the ONNX reader and writer share with the editor of users' files.
#include "targets/formats/onnx/functions.h"

namespace opdiff {

onnx::ModelProto parse_onnx(std::string_view bytes);
int opset_of(const onnx::ModelProto& model);
// Reads a graph with any operators. It skips the tensors that a Graph cannot hold, and marks them
// as opaque. The data of dense initializers moves out of `proto`, unless they are in a subgraph.
Graph read_any_graph(onnx::GraphProto& proto, const LocalFunctions& functions, int opset,
                     const std::optional<Path>& file);

void write_node(const Node& node, onnx::NodeProto& proto);
void write_port(const Port& port, onnx::ValueInfoProto& proto);

}  // namespace opdiff

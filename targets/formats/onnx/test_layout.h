#pragma once

#include "targets/case.h"
#include "targets/platform/files.h"

// ONNX's test layout: model.onnx, beside test_data_set_N/input_K.pb and output_K.pb.
// A TFLite case has model.tflite in its place.
namespace opdiff {

struct StoredCase {
  Case test;
  std::vector<Tensors> outputs;  // for each call; empty where none are stored
};

// The inputs that a caller must give: those without a default.
std::vector<Port> required_inputs(const Graph& graph);

// The inputs that the case gives, which may include one that overrides a default.
std::vector<Port> fed_inputs(const Case& test);
// A .npy or .pb file, as the value of `port`.
Tensor read_tensor_file(const Path& path, const Port& port);

// The folders test_data_set_N, in order.
std::vector<Path> data_sets_in(const Path& folder);
// A data set's inputs. Each file is matched to an input by the name in it, or else by position.
NamedTensors read_data_set(const Path& set, const Graph& graph);
// Those of its outputs that it holds.
NamedTensors read_stored_outputs(const Path& set, const Graph& graph);
// The inputs of each data set.
std::vector<NamedTensors> read_calls(const Path& folder, const Graph& graph);
StoredCase read_test_layout(const Path& folder);
void write_test_layout(const Path& folder, const StoredCase& stored);

}  // namespace opdiff

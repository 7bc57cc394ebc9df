#pragma once

#include <onnx/onnx_pb.h>

#include <optional>

#include "targets/platform/files.h"

namespace opdiff {

// A target is sent a model as one message. Throws, before any external data is read, if the model
// would not fit into one.
void require_fits_one_message(onnx::ModelProto& model);

// Takes in the external data of tensors in the model's functions, which the reader of graphs does
// not reach.
void inline_data_of_functions(onnx::ModelProto& model, const std::optional<Path>& file);

}  // namespace opdiff

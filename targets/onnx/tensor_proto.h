#pragma once

#include <optional>

#include "reference_ops/core/tensor.h"
#include "targets/files.h"

namespace onnx {
class TensorProto;
class SparseTensorProto;
}  // namespace onnx

namespace opdiff {

// External data is looked for in `folder`, and moved into the message.
Tensor from_proto(onnx::TensorProto& proto, const std::optional<Path>& folder);
Tensor from_proto(onnx::SparseTensorProto& proto, const std::optional<Path>& folder);
void to_proto(const Tensor& tensor, std::string_view name, onnx::TensorProto& proto);

// A .pb file: one serialised TensorProto.
Tensor read_tensor_proto(std::string_view bytes, const std::optional<Path>& folder = {});
std::string name_in_tensor_proto(std::string_view bytes);
std::string write_tensor_proto(const Tensor& tensor, std::string_view name);

}  // namespace opdiff

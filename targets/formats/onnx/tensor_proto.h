#pragma once

#include <optional>

#include "reference_ops/core/tensor.h"
#include "targets/platform/files.h"

namespace onnx {
class TensorProto;
class SparseTensorProto;
}  // namespace onnx

namespace opdiff {

// The size of the tensor's external data, or 0 if it has none.
int64_t external_bytes(const onnx::TensorProto& proto);
// Moves any such data into the message. It lies beside `file`, which the message was read from.
void inline_external_data(onnx::TensorProto& proto, const std::optional<Path>& file);

// These convert a message to a Tensor, and also take in its external data.
Tensor from_proto(onnx::TensorProto& proto, const std::optional<Path>& file);
Tensor from_proto(onnx::SparseTensorProto& proto, const std::optional<Path>& file);
// The same, but raw data of whole bytes moves into the result, and is left empty in the message.
Tensor take_from_proto(onnx::TensorProto& proto, const std::optional<Path>& file);
void to_proto(const Tensor& tensor, std::string_view name, onnx::TensorProto& proto);

// A .pb file: one serialised TensorProto.
Tensor read_tensor_proto(std::string_view bytes, const std::optional<Path>& file = {});
std::string name_in_tensor_proto(std::string_view bytes);
std::string write_tensor_proto(const Tensor& tensor, std::string_view name);

}  // namespace opdiff

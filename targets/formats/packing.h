#pragma once

#include "reference_ops/core/tensor.h"

namespace opdiff {

// In ONNX and TFLite files, elements narrower than a byte follow each other from the lowest bit up.

int64_t packed_size(const TypeInfo& type, int64_t elements);
Tensor unpack(const TypeInfo& type, const Shape& shape, std::string bytes);
std::string pack(const Tensor& tensor);

}  // namespace opdiff

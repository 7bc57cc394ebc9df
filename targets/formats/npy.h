#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "reference_ops/core/tensor.h"

namespace opdiff {

// NumPy has no code for bfloat16 and the narrow types, and saves them as opaque bytes.
bool numpy_has(ElementType type);

// Reads a .npy file. If its elements are opaque bytes, they are taken as `opaque_type`.
Tensor read_npy(std::string_view bytes, std::optional<ElementType> opaque_type = {});
std::string write_npy(const Tensor& tensor);

}  // namespace opdiff

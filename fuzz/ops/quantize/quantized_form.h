#pragma once

#include "targets/case.h"

namespace opdiff {

// An ONNX case as a quantiser would write it for an NPU: each float32 operand and result goes
// through Quantize and Dequantize nodes of this type, with ranges from the reference's own values.
// Inputs move to the nearest value that the type can hold. Constant biases stay float or become
// int32, and an NPU may choose its kernel by that.
Case quantized_form(const Case& test, ElementType type, bool int32_bias = false);

bool has_quantize_nodes(const Graph& graph);

}  // namespace opdiff

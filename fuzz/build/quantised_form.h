#pragma once

#include "targets/case.h"

namespace opdiff {

// An ONNX case as a quantiser would write it for an NPU: each float32 operand and result goes
// through Quantize and Dequantize nodes of this type, with ranges from the reference's own values.
// Biases stay float. Inputs move to the nearest value that the type can hold.
Case quantised_form(const Case& test, ElementType type);

bool has_quantise_nodes(const Graph& graph);

}  // namespace opdiff

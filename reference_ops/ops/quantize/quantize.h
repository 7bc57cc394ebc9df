#pragma once

#include "reference_ops/schema/operator.h"

namespace opdiff {

// Whether the node is ONNX's QuantizeLinear, or its DequantizeLinear.
bool is_quantize_node(const Node& node);
bool is_dequantize_node(const Node& node);

// QuantizeLinear's results and bounds.
Tensors quantize_linear(const Invocation& call);
Bounds bound_quantize_linear(const BoundInvocation& bounding);

// Rounds a value to the type, as Cast and QuantizeLinear do. `saturates` is their attribute, which
// concerns only the floats of up to 8 bits.
double round_to_type(const TypeInfo& to, double value, bool saturates);

}  // namespace opdiff

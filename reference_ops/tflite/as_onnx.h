#pragma once

#include "reference_ops/schema/operator.h"

// Runs the ONNX operator that has the mathematics of a TFLite one.
namespace opdiff::tfl {

Tensors run_as_onnx(const Invocation& call, std::string_view op_type, const Tensors& inputs,
                    Attributes attributes = {}, size_t outputs = 1);

// Not for an operator that only copies.
Bound bound_as_onnx(const BoundInvocation& bounding, std::string_view op_type, const Bounds& inputs,
                    Attributes attributes = {});

}  // namespace opdiff::tfl

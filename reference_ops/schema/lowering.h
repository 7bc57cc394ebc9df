#pragma once

#include "reference_ops/schema/operator.h"

// Runs the ONNX operator that has the mathematics of a TFLite one, on other inputs than the node's.
namespace opdiff::tfl {

Tensors run_as_onnx(const Invocation& call, std::string_view op_type, const Tensors& inputs,
                    Attributes attributes = {}, size_t outputs = 1);

Tensors infer_as_onnx(const Invocation& call, std::string_view op_type, const Tensors& inputs,
                      Attributes attributes = {});

// The ONNX operator must have a `bound`, so it cannot be one that only copies.
Bound bound_as_onnx(const BoundInvocation& bounding, std::string_view op_type, const Bounds& inputs,
                    Attributes attributes = {});

}  // namespace opdiff::tfl

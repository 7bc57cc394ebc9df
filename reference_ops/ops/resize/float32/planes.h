#pragma once

#include "reference_ops/ops/resize/geometry.h"

namespace opdiff {

// The vector path of linear and cubic Resize, with the definition's bits. It is for what real
// models have: float32, at most two neighbouring axes, and no crop. It gives nothing for the rest.
std::optional<Tensor> interpolate_in_vectors(const ResizeGeometry& geometry, const Tensor& x);

}  // namespace opdiff

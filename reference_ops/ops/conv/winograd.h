#pragma once

#include "reference_ops/ops/conv/geometry.h"

namespace opdiff {

// A backend may compute a 3x3 convolution by Winograd's method, whose error at one output comes
// from all inputs of a tile. This is the allowance for that, as a float64 tensor of the result's
// shape. There is none for a convolution of another shape.
std::optional<Tensor> winograd_allowance(const ConvGeometry& geometry, const Tensor& x,
                                         const Tensor& w, const ErrorModel& model);

}  // namespace opdiff

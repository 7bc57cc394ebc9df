#pragma once

#include "reference_ops/core/profile.h"
#include "reference_ops/core/tensor.h"
#include "reference_ops/ops/resize/tflite/resize_axis.h"

namespace opdiff::tfl {

// RESIZE_BILINEAR of int8, uint8 or int16 data in NHWC.
Tensor integer_bilinear(const Tensor& x, const ImageAxis& rows, const ImageAxis& columns,
                        Profile profile);

}  // namespace opdiff::tfl

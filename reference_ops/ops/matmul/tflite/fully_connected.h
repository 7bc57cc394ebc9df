#pragma once

#include "reference_ops/ops/matmul/tflite/weighted_layer.h"

namespace opdiff::tfl {

// The layer that multiplies each row of its input by the transposed matrix in slot 1, and adds the
// bias in `bias_slot`. It has all but its `rescaling`.
WeightedLayer matrix_layer(const Invocation& call, size_t bias_slot);

}  // namespace opdiff::tfl

#pragma once

#include "reference_ops/ops/recurrent/tflite/lstm_layer.h"

namespace opdiff::tfl {

// The output, h and c of an 8x8->16 or 16x8 layer, bit for bit as the call's profile has them.
// Throws if that runtime has no such layer.
Tensors evaluate_integer_lstm(const LstmLayer& layer);

}  // namespace opdiff::tfl

#pragma once

#include "reference_ops/ops/recurrent/tflite/lstm_layer.h"

namespace opdiff::tfl {

// The output, h and c of an 8x8->8 layer, as LiteRT computes them. Throws if the call's profile has
// no such layer.
Tensors evaluate_narrow_lstm(const LstmLayer& layer);

}  // namespace opdiff::tfl

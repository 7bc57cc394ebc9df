#pragma once

#include "reference_ops/ops/recurrent/recurrence.h"
#include "reference_ops/ops/recurrent/tflite/lstm_layer.h"

// A TFLite LSTM on the recurrence that it shares with ONNX. Each gives the output, h and c.
namespace opdiff::tfl {

// Float and hybrid layers, correctly rounded.
// The layer in ONNX's terms.
Recurrence recurrence_of(const LstmLayer& layer);
Tensors evaluate_real_lstm(const LstmLayer& layer);

// Any layer: for an integer one, what rounding can explain. `observed` is a backend's own output.
Bounds bound_lstm(const LstmLayer& layer, const BoundInvocation& bounding, const Tensor* observed);

}  // namespace opdiff::tfl

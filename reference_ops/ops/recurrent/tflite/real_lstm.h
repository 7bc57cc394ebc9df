#pragma once

#include "reference_ops/ops/recurrent/recurrence.h"
#include "reference_ops/ops/recurrent/tflite/lstm_layer.h"

// A TFLite LSTM on the recurrence that it shares with ONNX. Each gives the output, h and c.
namespace opdiff::tfl {

// The layer in ONNX's terms.
Recurrence recurrence_of(const LstmLayer& layer);
// Evaluates a float or hybrid layer, correctly rounded.
Tensors evaluate_real_lstm(const LstmLayer& layer);

// Bounds a layer of any arithmetic. For an integer one, it allows all that rounding can explain.
// `observed` is a backend's own output, or null.
Bounds bound_lstm(const LstmLayer& layer, const BoundInvocation& bounding, const Tensor* observed);

}  // namespace opdiff::tfl

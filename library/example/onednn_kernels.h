#pragma once

#include <opdiff/reference_ops.h>

// ONNX's operators on oneDNN 2, in float32. Each throws for what it cannot map.
void onednn_lstm(opdiff::Operation& op);
void onednn_gru(opdiff::Operation& op);
void onednn_resize(opdiff::Operation& op);

#pragma once

#include "reference_ops/schema/operator.h"

// The BASIC kernel of LSTM: one step from x, h, one matrix, its bias and c, to h and c.
namespace opdiff::tfl {

Tensors infer_basic_lstm(const Invocation& call);
Tensors evaluate_basic_lstm(const Invocation& call);
Bounds bound_basic_lstm(const BoundInvocation& bounding);

}  // namespace opdiff::tfl

#pragma once

#include "reference_ops/operator.h"

namespace opdiff {

// RNN, GRU and LSTM.
Operators recurrent_operators();

}  // namespace opdiff

#pragma once

#include "reference_ops/schema/operator.h"

// TFLite's builtin operators. Their attributes have the names of the file's option fields.
namespace opdiff::tfl {

Operators all_operators();

Operators lstm_operators();
Operators movement_operators();  // SLICE, STRIDED_SLICE and TRANSPOSE
Operators resize_operators();

// What the converter puts around those.
Operators shaping_operators();
Operators elementwise_operators();
Operators conversion_operators();
Operators fully_connected_operators();
Operators loop_operators();

inline const std::vector<std::string_view> kLstmOps{"tfl.UNIDIRECTIONAL_SEQUENCE_LSTM",
                                                    "tfl.BIDIRECTIONAL_SEQUENCE_LSTM", "tfl.LSTM"};

}  // namespace opdiff::tfl

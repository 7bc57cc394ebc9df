#pragma once

#include "reference_ops/ops/recurrent/recurrence.h"

namespace opdiff {

// The vector path, for what real models have: float32, and the default activations.
bool has_vector_path(const Recurrence& op);

// Y, Y_h and (for an LSTM) Y_c, with the definition's bits.
Tensors evaluate_in_vectors(const Recurrence& op, const Invocation& call);

}  // namespace opdiff

#pragma once

#include "reference_ops/schema/operator.h"

namespace opdiff::elementwise {

// Add's results and bounds, for any node with two inputs of one type.
Tensors add_inputs(const Invocation& call);
Bounds bound_added_inputs(const BoundInvocation& bounding);

}  // namespace opdiff::elementwise

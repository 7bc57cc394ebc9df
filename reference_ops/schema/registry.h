#pragma once

#include "reference_ops/schema/operator.h"

namespace opdiff {

// The newest opset known to leave these operators as they are here.
constexpr int kNewestOpset = 29;

// Throws unless the operator is known, and the node has a form that it takes at `opset`.
const Operator& operator_for(const Node& node, int opset);

}  // namespace opdiff

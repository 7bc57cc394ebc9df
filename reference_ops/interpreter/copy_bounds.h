#pragma once

#include "reference_ops/schema/operator.h"

namespace opdiff {

// The bounds of an operator that has no `bound` of its own. It runs the operator on the positions
// of its data, to learn where each range goes.
//
// An uncertain setting leaves the whole result undefined. Where an uncertain index picks an
// element, that may be any element of the data.
Bounds bound_copies(const Operator& op, const BoundInvocation& bounding);

}  // namespace opdiff

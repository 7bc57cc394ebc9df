#pragma once

#include "reference_ops/schema/operator.h"

namespace opdiff {

struct ResizeGeometry;

// These resize the call's first input. TFLite's operators come here with a geometry of their own.
Tensor evaluate_resize(const ResizeGeometry& geometry, const Invocation& call);
Bound bound_resize(const ResizeGeometry& geometry, const BoundInvocation& bounding);

}  // namespace opdiff

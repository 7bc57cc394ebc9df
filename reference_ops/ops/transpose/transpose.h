#pragma once

#include "reference_ops/schema/operator.h"

namespace opdiff {

// Output axis i is input axis perm[i].
Tensor transpose(const Tensor& data, const Ints& perm);

Ints reversed_axes(int64_t rank);

// The first opset whose Transpose takes this type.
int transpose_opset_for(ElementType type);

}  // namespace opdiff

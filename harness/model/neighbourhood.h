#pragma once

#include "harness/model/values.h"

namespace opdiff {

// Whether the reference has the node's operator, with those attributes.
bool is_in_reference(const Node& node, int opset);

// The node together with those that an optimiser could fuse it with, as far as the reference has
// them. The search goes on through nodes that only change the form of a tensor, as optimisers do.
Ints neighbourhood_of(int64_t centre, const Values& values);

}  // namespace opdiff

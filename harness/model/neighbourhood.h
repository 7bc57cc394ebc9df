#pragma once

#include "harness/model/values.h"

namespace opdiff {

// Whether the reference has the node's operator, with those attributes.
bool is_in_reference(const Node& node, int opset);

// The node with those that an optimiser could fuse it with, as far as the reference has them. An
// optimiser sees through nodes that only change the form of a tensor.
Ints neighbourhood_of(int64_t centre, const Values& values);

// The nodes that these values are computed from, in order.
Ints ancestors_of(const Strings& names, const Values& values);

}  // namespace opdiff

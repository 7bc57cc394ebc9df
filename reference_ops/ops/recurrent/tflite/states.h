#pragma once

#include "reference_ops/core/graph.h"

namespace opdiff::tfl {

// The inputs that a TFLite operator overwrites. In a Graph, their new values are the node's last
// outputs, in this order.
std::vector<size_t> state_slots(const Node& node);

}  // namespace opdiff::tfl

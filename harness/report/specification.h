#pragma once

#include "reference_ops/core/graph.h"

namespace opdiff {

// A Markdown list with a link to the definition of each operator in the graph. For the core
// operators it also says, in our words, what holds for the attributes and inputs that the graph
// uses, beginning with those that `cause` names. Empty if no operator is a standard one.
std::string specification_text(const Graph& graph, const std::string& cause);

}  // namespace opdiff

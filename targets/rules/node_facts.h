#pragma once

#include "reference_ops/core/wiring.h"
#include "targets/known_values.h"

namespace opdiff {

// What a rule can ask of a node. A fact has any number of values, and none where it is not known.
// docs/rules.md lists them.
using NodeFacts = std::map<std::string, Strings, std::less<>>;

NodeFacts facts_of(const Node& node, const Graph& graph, const KnownValues& known,
                   const Wiring& wiring);

bool is_fact(const std::string& name);

}  // namespace opdiff

#pragma once

#include "harness/model/target_session.h"
#include "harness/model/values.h"

namespace opdiff {

// The fewest nodes that still fail.
struct Culprit {
  Ints nodes;
  Case piece;
  Execution execution;
};

// Takes away ever smaller runs of nodes, for as long as `still_fail` holds of the rest.
Ints fewest_nodes(Ints nodes, const std::function<bool(const Ints&)>& still_fail);

// For a model whose whole run failed. After each culprit, the rest is run without it, until that
// passes. `is_complete` is cleared if some of the rest could not be run.
std::vector<Culprit> find_culprits(const Graph& graph, Values& values, const Case& whole,
                                   const Execution& failed, const TargetSession& target_session,
                                   bool& is_complete);

}  // namespace opdiff

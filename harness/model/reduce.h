#pragma once

#include "harness/judge/target_session.h"
#include "harness/model/values.h"

// Finds the nodes of a user's model that are to blame when the reference cannot tell: because the
// model does not run, or because an output is plainly unlike the host's.
namespace opdiff {

// Some nodes, and the run in which they fail as a model of their own.
struct Culprit {
  Ints nodes;
  Trial trial;
};

// For a model whose whole run failed. After each culprit is found, the rest is run without it,
// until the rest passes. `is_complete` is cleared if some of the rest could not be run.
std::vector<Culprit> find_culprits(Values& values, const Case& whole, const Execution& failed,
                                   const TargetSession& target_session, bool& is_complete);

// The fewest of `nodes` whose outputs deviate from the host's in this way. Empty if all of them
// together do not.
std::optional<Culprit> find_deviating_nodes(Ints nodes, Deviation::Kind kind, Values& values,
                                            const TargetSession& target_session);

}  // namespace opdiff

#pragma once

#include "harness/judge/trial.h"

// Shrinks a failing part of a user's model.
namespace opdiff {

// Removes ever smaller runs of nodes, for as long as `still_fail` holds for the rest.
Ints fewest_nodes(Ints nodes, const std::function<bool(const Ints&)>& still_fail);

// Shortens each length that occurs in the case's tensors, the longest first. `if_still_failing`
// runs a candidate, and gives its trial if it fails alike. Returns the trials from `start` to the
// smallest.
std::vector<Trial> shortest_lengths(
    Trial start, const std::function<std::optional<Trial>(const Case&)>& if_still_failing);

}  // namespace opdiff

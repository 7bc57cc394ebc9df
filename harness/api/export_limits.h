#pragma once

#include "golden/export/export.h"
#include "harness/judge/comparison.h"

// What an export allows a backend that opdiff cannot watch.
namespace opdiff::api {

// The expected outputs of each call, with their limits. Empty if the policy has a profile that
// cannot compute the graph.
std::optional<Expectation> expectation_of(const Graph& graph,
                                          const std::vector<NamedTensors>& calls,
                                          const AccuracyPolicy& policy);

// Asks for equal bits where the limits of an integer tensor allow only one value for each element.
void drop_needless_limits(Expectation& expectation, int least_bits);

}  // namespace opdiff::api

#pragma once

#include "harness/api/options.h"
#include "harness/model/data_sets.h"

// The data sets that a user's arguments stand for. The graph must outlive them.
namespace opdiff::api {

struct GivenDataSets {
  DataSets sets;
  std::vector<Path> paths{};  // of each set; empty if they come from no folder
  Strings generated{};        // the inputs that the user did not give, with their shapes
};

// Those of a folder among the inputs, of several values for a shape, or of `model` if that is a
// folder. Empty if there is none of these.
std::optional<GivenDataSets> given_data_sets(const Graph& graph, const Path& model,
                                             const CallOptions& options);

// Calls that are in memory already.
GivenDataSets data_sets_of(const std::vector<NamedTensors>& calls);

// Adds the outputs that the --expect arguments name. Throws if they do not suit the data sets.
void add_expected_outputs(GivenDataSets& given, const Graph& graph, const Strings& arguments);

}  // namespace opdiff::api

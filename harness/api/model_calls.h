#pragma once

#include "harness/api/options.h"
#include "reference_ops/core/graph.h"

namespace opdiff::api {

struct ModelCalls {
  std::vector<NamedTensors> calls;
  Strings generated;  // the inputs that the user did not give, with their shapes
};

// An input that is given several times has one value for each call, and one that is given once has
// it in all. The others are generated anew for each call.
ModelCalls chosen_calls(const Graph& graph, const CallOptions& options);

// Whether the user chose any inputs, shapes or number of calls.
bool chooses_calls(const CallOptions& options);

}  // namespace opdiff::api

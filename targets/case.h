#pragma once

#include <string>
#include <vector>

#include "reference_ops/core/graph.h"

namespace opdiff {

// A model, and the calls to make on one loaded copy of it.
struct Case {
  Graph graph;
  std::vector<NamedTensors> calls;
  // A user's file goes to the target as it is. Empty: the file is written from `graph`.
  std::string model_bytes{};
  std::string line{};  // empty for a user's model
};

}  // namespace opdiff

#pragma once

#include "harness/report/text.h"
#include "reference_ops/core/graph.h"

namespace opdiff {

struct EvalReport {
  std::vector<Port> ports;  // the model's outputs
  Tensors values;           // one for each port
  Strings files{};          // one for each port, if they were saved
};
View view_of(const EvalReport& report);

struct ModelDescription {
  Graph graph;          // without the inputs that have a default
  std::string refusal;  // why the reference cannot compute the model; empty if it can
};
View view_of(const ModelDescription& description);

}  // namespace opdiff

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

}  // namespace opdiff

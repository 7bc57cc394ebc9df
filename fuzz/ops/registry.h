#pragma once

#include "fuzz/faults/hypothesis.h"
#include "fuzz/generate/family.h"

namespace opdiff {

// How the operators of one folder or file are tested. What they are is in reference_ops/ops.
struct OperatorCases {
  std::vector<Family> families{};
  std::vector<StageKind> stages{};
  Hypotheses faults{};
};

}  // namespace opdiff

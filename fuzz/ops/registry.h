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

OperatorCases recurrent_cases();
OperatorCases slice_cases();
OperatorCases transpose_cases();
OperatorCases resize_cases();
OperatorCases layout_cases();
OperatorCases matmul_cases();
OperatorCases elementwise_cases();
OperatorCases reduce_cases();
OperatorCases quantize_cases();

}  // namespace opdiff

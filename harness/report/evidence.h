#pragma once

#include "harness/judge/trial.h"

namespace opdiff {

// The worst deviation in figures: "Y[0,1] is 0.25, but should be 0.5 +/- 1.0e-06 (3 of 8 values
// wrong)".
std::string describe_deviation(const Trial& trial);

// Those figures or the backend's message, and which nodes a delegate took.
std::string evidence_of(const Trial& trial);

std::string element_text(const Tensor& tensor, int64_t position);

}  // namespace opdiff

#pragma once

#include "harness/judge/trial.h"

namespace opdiff {

// The worst deviation in figures: "Y[0,1] is 0.25, but should be 0.5 ± 1e-06 (3 of 8 values
// are wrong)".
std::string describe_deviation(const Trial& trial);

std::string element_text(const Tensor& tensor, int64_t position);

}  // namespace opdiff

#pragma once

#include "harness/findings/finding.h"

namespace opdiff {

// Whether a fault concerns models that exporters write, or only corners of the specification.
bool can_hit_real_models(const Finding& finding);

// The most harmful come first: faults before disputes and refusals, those that real models can hit
// before the others, silent ones before crashes, and large errors before small ones.
void sort_by_harm(std::vector<Finding>& findings);

}  // namespace opdiff

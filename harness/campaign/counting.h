#pragma once

#include "harness/campaign/campaign.h"
#include "harness/campaign/case_runner.h"

namespace opdiff {

// The number of elements in a case's inputs, weights and outputs.
int64_t size_of(const Trial& trial);

// Adds a case to the results, once it has passed or no more will be done to diagnose it.
void count_case(const CaseResult& result, const Plan& plan, Results& results);

}  // namespace opdiff

#pragma once

#include "harness/findings/store/records.h"
#include "harness/model/model_verdict.h"

namespace opdiff {

// "Passed.", "Incomplete: 3 of 5 nodes verified." or "Failed: 1 finding."
std::string verdict_text(const ModelVerdict& verdict);

// The fields `verdict` and `coverage`.
Json verdict_fields(const ModelVerdict& verdict);

}  // namespace opdiff

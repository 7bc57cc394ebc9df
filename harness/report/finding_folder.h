#pragma once

#include "harness/report/run_report.h"

namespace opdiff {

// The model in ONNX's test layout, a script that needs only the backend's package, and a bug
// report.
void write_finding(const Finding& finding, const TargetReport& target, const RunReport& run);
// Only the words, which grow more exact as a campaign sees more of the cause.
void update_finding(const Finding& finding, const TargetReport& target, const RunReport& run);

}  // namespace opdiff

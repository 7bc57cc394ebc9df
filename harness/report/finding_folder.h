#pragma once

#include "harness/report/run_report.h"

namespace opdiff {

// Writes the finding's folder: the model in ONNX's test layout, scripts that need only the
// backend's package, and a bug report.
void write_finding(const Finding& finding, const TargetReport& target, const RunReport& run);
// Rewrites only finding.json and report.md with its script, since later diagnoses of the same
// cause add to them.
void update_finding(const Finding& finding, const TargetReport& target, const RunReport& run);

// The case line in a folder's finding.json. Empty if there is no such file, or its case is a model.
std::string line_of_finding(const Path& folder);

}  // namespace opdiff

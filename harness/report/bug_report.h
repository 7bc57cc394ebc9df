#pragma once

#include "harness/report/run_report.h"

namespace opdiff {

// Markdown for the backend's issue tracker.
std::string bug_report(const Finding& finding, const TargetReport& target, const RunReport& run);

}  // namespace opdiff

#pragma once

#include "harness/report/run_report.h"

namespace opdiff {

// A target's findings for the terminal, the most harmful first. Unless the run lists them all,
// those of a campaign fit on one screen: the faults that real models can hit, then counts of the
// rest.
std::string findings_text(const TargetReport& target, const RunReport& run);

// What has gone, and what is lost, since the baseline was made.
std::string baseline_changes_text(const TargetReport& target, const RunReport& run);

}  // namespace opdiff

#pragma once

#include "harness/report/run_report.h"

// The words about one finding that every view shares.
namespace opdiff {

// With the setting that cures it, where one is known.
std::string cause_text(const Finding& finding, const TargetName& target);
// A line for the head of a report. Empty if the verdicts are measured against proven bounds.
std::string basis_note(const TargetName& target);

// The same case and target always give the same folder, and no other does.
Path folder_of(const Finding& finding, const TargetName& target, const RunReport& run);
// The finding's case, as an `opdiff run` to paste into a shell.
std::string replay_command(const Finding& finding, const TargetReport& target,
                           const RunReport& run);
// The gravest first; otherwise by operator, and then in the order found.
std::vector<size_t> order_of_gravity(const std::vector<Finding>& findings);

}  // namespace opdiff

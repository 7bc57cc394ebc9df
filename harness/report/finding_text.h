#pragma once

#include "harness/report/run_report.h"

// The text about one finding that all views share.
namespace opdiff {

// The finding's cause, followed by its remark.
std::string cause_text(const Finding& finding, const TargetName& target);
// Names the setting that cures the fault, if one is known, and any basis other than measurement.
std::string cause_remark(const Finding& finding, const TargetName& target);
// A line for the head of a report. Empty if the verdicts are measured against proven bounds.
std::string basis_note(const TargetName& target);

// The same case and target always give the same folder, and no other does.
Path folder_of(const Finding& finding, const TargetName& target, const RunReport& run);
// The finding's case, as an `opdiff run` to paste into a shell.
std::string replay_command(const Finding& finding, const TargetReport& target,
                           const RunReport& run);

}  // namespace opdiff

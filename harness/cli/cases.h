#pragma once

#include "harness/judge/trial.h"
#include "targets/setup/target_name.h"

// Cases, as users give them on the command line.
namespace opdiff {

// A line without quotes arrives as one argument for each word.
Strings joined_cases(const Strings& arguments);
// Of a case line, or of a folder in ONNX's test layout.
Trial trial_for(const std::string& text);
// In a format that the target reads.
Trial trial_on(const TargetName& target, const Trial& trial);
void require_reads(const TargetName& target, Format format, const std::string& model);

}  // namespace opdiff

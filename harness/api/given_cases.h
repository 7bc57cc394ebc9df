#pragma once

#include "harness/api/options.h"
#include "harness/campaign/campaign.h"
#include "targets/setup/target_name.h"

// The cases that a user names.
namespace opdiff::api {

// The case lines in a file that is embedded in the program, without its comments.
Strings built_in_lines(std::string_view path);

// Errors name the line.
Trial trial_of_line(const std::string& line);
// `text` is a case line, or a folder in ONNX's test layout.
Trial trial_for(const std::string& text);
// The same, or a model file. The options must then choose its inputs, calls or signature.
Trial trial_for(const std::string& text, const CallOptions& options);
// Translates the case, if need be, to a format that the target reads and to its quantised type.
Trial trial_on(const TargetName& target, const Trial& trial);
void require_reads(const TargetName& target, Format format, const std::string& model);

// A plan that runs exactly these cases, and diagnoses each that fails.
Plan plan_of(std::vector<Trial> trials);

}  // namespace opdiff::api

#pragma once

#include "harness/cli/commands.h"
#include "harness/judge/pass_rule.h"

// The flags and arguments that several commands take.
namespace opdiff {

void add_json_flag(CLI::App& command, Console& console);
void add_profile_option(CLI::App& command, std::string& profile);
void add_fail_on_option(CLI::App& command, Strings& outcomes, const std::vector<Outcome>& usual);
void add_tolerance_options(CLI::App& command, api::JudgingOptions& options);
void add_judging_options(CLI::App& command, api::JudgingOptions& options,
                         const std::vector<Outcome>& usual_failing, Console& console);
void add_model_input_options(CLI::App& command, api::InputOptions& options);
void add_calls_option(CLI::App& command, std::optional<int>& calls);
// Those two, and --signature.
void add_call_options(CLI::App& command, api::CallOptions& options);
void add_signature_option(CLI::App& command, std::string& signature, const std::string& otherwise);

// A case line without quotes arrives as one argument for each word. This joins them again.
Strings joined_cases(const Strings& arguments);

}  // namespace opdiff

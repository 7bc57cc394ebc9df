#pragma once

#include <CLI/CLI.hpp>

#include "harness/cli/commands.h"

// The command line: what each command takes, and its help.
namespace opdiff {

// What to run for each command, once its options are filled in.
using Actions = std::vector<std::pair<const CLI::App*, std::function<int()>>>;

Actions add_test(CLI::App& app, TestOptions& options);
Actions add_run(CLI::App& app, RunOptions& options);
Actions add_report_and_diff(CLI::App& app, ReportOptions& reporting, DiffOptions& comparing);
Actions add_eval(CLI::App& app, EvalOptions& options);
Actions add_check_and_fix(CLI::App& app, ModelOptions& options);
Actions add_golden(CLI::App& app, GoldenOptions& options);
Actions add_bench(CLI::App& app, BenchOptions& options);

void add_json_flag(CLI::App& command, bool& json);
void add_profile_option(CLI::App& command, std::string& profile);
void add_fail_on_option(CLI::App& command, Strings& outcomes, const std::string& usual);
void add_judging_options(CLI::App& command, JudgingOptions& options, const std::string& failing);
void add_model_input_options(CLI::App& command, InputOptions& options);
void add_signature_option(CLI::App& command, std::string& signature, const std::string& otherwise);

}  // namespace opdiff

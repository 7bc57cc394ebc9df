#pragma once

#include "harness/campaign/campaign.h"
#include "harness/cli/commands.h"
#include "harness/report/run_report.h"

namespace opdiff {

std::set<Outcome> parse_outcomes(const Strings& names);  // of --fail-on

// Parsed, but not yet prepared.
TargetReport target_named(const std::string& text, const JudgingOptions& options);

// Sets the run's standard, and `failing` if the user names other outcomes.
void apply_judging_options(const JudgingOptions& options, RunReport& run,
                           std::set<Outcome>& failing);

// Gives the cases for one target, or throws if there are none.
using Planner = std::function<Plan(const TargetName&)>;

// Runs a plan on each target, writes the findings, prints the report and returns the exit
// status. `failing` holds unless the user names other outcomes.
int judge_targets(const JudgingOptions& options, const Planner& planner, RunReport run,
                  std::set<Outcome> failing);

}  // namespace opdiff

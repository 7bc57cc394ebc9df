#pragma once

#include "harness/api/options.h"
#include "harness/campaign/campaign.h"
#include "harness/report/run_report.h"

// The steps that all functions which judge a target share.
namespace opdiff::api {

// Parses the target and settles its timeout, but installs and starts nothing.
TargetReport target_named(const std::string& text, const JudgingOptions& options);

// A report with the options' folder, failing outcomes, tolerance and profile, and no target yet.
RunReport report_for(Command command, const JudgingOptions& options);

// Gives the cases for one target, or throws if there are none.
using Planner = std::function<Plan(const TargetName&)>;

// Runs a plan on each target, and writes the findings and results.json as it completes `run`.
RunReport judge_targets(const JudgingOptions& options, const Planner& planner, RunReport run,
                        const Callbacks& callbacks);

// Runs a plan on one copy of one target, and writes nothing.
Results judge_alone(const Plan& plan, std::unique_ptr<Target> target);

// For the pass rule. Each of these words of --op must have a judged case, if the format has any.
RunTotals totals_of(const Results& results, const std::set<Outcome>& failing,
                    const Strings& words = {}, Format format = Format::kOnnx);

}  // namespace opdiff::api

#pragma once

#include <nlohmann/json.hpp>

#include "harness/findings/store/records.h"
#include "harness/report/run_report.h"

// docs/formats.md describes each field.
namespace opdiff {

Json counts_json(const Counts& counts);
Json about_json(const TargetReport& target);
Json triggers_json(const Finding& finding);

Json finding_json(const Finding& finding, const TargetReport& target, const RunReport& run);
// With its values, its picture and its bug report.
Json card_json(const Finding& finding, const TargetReport& target, const RunReport& run);
Json run_json(const RunReport& run);

}  // namespace opdiff

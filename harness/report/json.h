#pragma once

#include <nlohmann/json.hpp>

#include "harness/report/run_report.h"

// docs/formats.md describes each field.
namespace opdiff {

using Json = nlohmann::ordered_json;

Json finding_json(const Finding& finding, const TargetReport& target, const RunReport& run);
Json run_json(const RunReport& run);
std::string json_text(const Json& json);

}  // namespace opdiff

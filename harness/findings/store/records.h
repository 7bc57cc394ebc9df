#pragma once

#include <nlohmann/json.hpp>

#include "harness/campaign/results.h"

// Results as a store holds them. Cases are kept as their lines, and built again on reading.
namespace opdiff {

using Json = nlohmann::ordered_json;

// A backend's bytes that are no UTF-8 are replaced. With an indent, it ends in a line break.
std::string json_text(const Json& json, int indent = 2);

// Release 0.1 did not store its generator's version.
constexpr int kGeneratorOfUnmarkedResults = 1;

struct FindingRecord {
  Json fields;
  std::string outputs;  // the backend's tensors, as a worker's message
};

FindingRecord record_of(const Finding& finding);
// Its trial is judged again, from the stored outputs.
Finding restored_finding(const FindingRecord& record, const AccuracyPolicy& policy);

// All but the findings themselves and the counts of cases.
Json state_of(const Results& results);
void restore_state(const Json& state, Results& results);

}  // namespace opdiff

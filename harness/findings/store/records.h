#pragma once

#include <nlohmann/json.hpp>

#include "harness/campaign/results.h"

// Results as a store holds them. Cases are kept as their lines, and built again on reading.
namespace opdiff {

using Json = nlohmann::ordered_json;

// Replaces bytes that are not UTF-8, which a backend's message may hold. With an indent, the text
// ends in a line break.
std::string json_text(const Json& json, int indent = 2);

// Release 0.1 did not store its generator's version.
constexpr int kGeneratorOfUnmarkedResults = 1;

struct FindingRecord {
  Json fields;
  std::string outputs;  // the backend's tensors, as a worker's message
};

FindingRecord record_of(const LogEntry& entry);
// Fills in all but the entry's sighting. Its trials are judged again, from the stored outputs.
void restore_entry(const FindingRecord& record, const Json& card, const AccuracyPolicy& policy,
                   LogEntry& entry);

Json policy_record(const AccuracyPolicy& policy);
AccuracyPolicy restored_policy(const Json& json);

// All of the results except the diagnoses and the counts that follow from the cases' own records.
Json state_of(const Results& results);
void restore_state(const Json& state, Results& results);

}  // namespace opdiff

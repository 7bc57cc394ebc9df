#pragma once

#include <unordered_map>

#include "harness/findings/store/store.h"

namespace opdiff {

// All that is known of one target in one release, from any number of runs and shards.
struct Column {
  Json about;
  Results results{};
  // With their sightings. Those from a store come first, in the order of the results' findings.
  std::vector<Json> cards{};
  Strings missing_shards{};
  Strings unfinished_shards{};
  std::unordered_map<int64_t, CaseRecord> cases{};  // by digest
};

// A source is an output folder, a folder of those, a results.db or a results.json.
std::vector<Column> read_columns(const Strings& sources, bool with_cases);

// A line for the user. Empty if one version of the generator drew all their cases.
std::string note_on_generators(const std::vector<const Column*>& columns);

}  // namespace opdiff

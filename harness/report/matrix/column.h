#pragma once

#include <unordered_map>

#include "harness/findings/store/store.h"

namespace opdiff {

// All that is known of one target in one release, from any number of runs and shards.
struct Column {
  Json about;
  Results results{};
  // The JSON of each finding. Those from a store come first, in the order of its findings; those
  // from a results.json have no Finding there.
  std::vector<Json> cards{};
  Strings missing_shards{};
  Strings unfinished_shards{};
  // These two are filled only `with_cases`. Each record's `entry` is the place of its card.
  std::unordered_map<int64_t, CaseRecord> cases{};  // by digest
  std::vector<WorkedCases> worked{};                // one for each campaign
  AccuracyPolicy policy{};
};

// A source is an output folder, a folder of those, a results.db or a results.json.
std::vector<Column> read_columns(const Strings& sources, bool with_cases);

// The versions of the generator that drew the column's cases.
std::set<int64_t> generators_of(const Column& column);
// A warning without a line break, or nothing if there is at most one version.
std::string note_on_generators(const std::set<int64_t>& versions);

}  // namespace opdiff

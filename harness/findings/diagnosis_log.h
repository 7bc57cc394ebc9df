#pragma once

#include "harness/diagnose/diagnosis.h"
#include "harness/findings/value_sample.h"

// The raw diagnoses of a run. Findings are made from them at the end, by grouping.h.
namespace opdiff {

// What is known of the cases that one diagnosis accounts for.
struct Sighting {
  int64_t first_case = 0;
  Seconds diagnosed_after{};
  int64_t cases = 0;
  bool is_known = false;     // to the baseline
  FeatureCounts features{};  // of those cases
  int64_t realistic_cases = 0;
  int64_t lost_cases = 0;                                   // they worked in the baseline's run
  std::set<std::pair<std::string, std::string>> crashes{};  // each signal, with its stage
  std::vector<ValueSample> samples{};                       // of a fault that has no name

  void add(const Trial& trial, const Diagnosis& diagnosis);
  void add(const Sighting& more);
};

// The case that a shard diagnosed. With it, a merge can tell whether a single run would have.
struct Origin {
  int64_t number;  // over all shards
  Outcome outcome;
  Trial trial;
};

struct LogEntry {
  SharedDiagnosis diagnosis;
  std::string found_in;  // the title of the case before shrinking
  Sighting sighting{};
  std::optional<Origin> origin{};
  // A shard also diagnoses some cases that it has an explanation for, since a single run may have
  // had another one, which does not cover them. Only a merge uses such an entry.
  bool is_spare = false;
};
using DiagnosisLog = std::vector<LogEntry>;

// One for each entry, and null for a spare one.
Diagnoses diagnoses_in(const DiagnosisLog& log);

// The place of an entry that has this very diagnosis.
std::optional<size_t> place_in(const DiagnosisLog& log, const Diagnosis& diagnosis);

// Whether case `number` is to be diagnosed, given the diagnosis that seems to explain it, if any.
// If that has neither a name nor exact conditions, other faults could hide behind it. So some of
// its cases are diagnosed anyway, ever more rarely.
bool needs_diagnosis(const Diagnosis* explaining, int64_t number);

struct MergedLog {
  DiagnosisLog log;
  std::vector<std::vector<size_t>> places;         // for each part, where each of its entries went
  std::vector<std::pair<size_t, size_t>> sources;  // for each new entry, its part and place there
};

// Goes through the diagnosed cases of shards in the order of their numbers, and keeps those that a
// single run would have diagnosed.
MergedLog merge_logs(const std::vector<const DiagnosisLog*>& parts, const AccuracyPolicy& policy);

}  // namespace opdiff

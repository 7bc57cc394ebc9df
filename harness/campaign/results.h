#pragma once

#include "harness/campaign/coverage.h"
#include "harness/campaign/profile_tally.h"
#include "harness/findings/finding_set.h"

namespace opdiff {

struct Counts : std::map<Outcome, int64_t> {
  [[nodiscard]] int64_t of(Outcome outcome) const { return contains(outcome) ? at(outcome) : 0; }
  [[nodiscard]] int64_t total() const;
  [[nodiscard]] int64_t judged() const;
  void add(const Counts& more);
};

// The cases of one operator.
struct Tally {
  std::map<int64_t, Counts> by_size;  // the number of elements in a case

  [[nodiscard]] Counts all() const;
  [[nodiscard]] Counts largest_tenth() const;
};

// When a finding was made, and how often its cause has shown.
struct Sighting {
  int64_t first_case = 0;
  Seconds diagnosed_after{};
  int64_t cases = 0;
  bool is_known = false;     // to the baseline
  FeatureCounts features{};  // of those cases

  void add(const Sighting& more);
};

// What a store keeps of each counted case.
struct CaseRecord {
  int64_t number;
  int64_t digest;  // of its line
  std::string family;
  int64_t elements;
  Outcome outcome;
  int64_t finding;  // its place; negative if there is none
};

// What became of a case that the user gave.
struct Verdict {
  std::string title;
  Outcome outcome;
  bool bit_exact;
  std::optional<size_t> finding;
  std::string placement;   // empty without a delegate
  std::string limitation;  // as in Execution
};

// The results of a campaign on one target.
struct Results {
  Seconds elapsed{};
  std::map<std::string, Tally> by_family;
  FindingSet known_findings;
  std::vector<Sighting> sightings;  // one for each finding
  std::map<int64_t, Verdict> verdicts;
  Coverage coverage;
  ProfileTally profiles;
  int64_t bit_exact = 0;
  int64_t extra_runs = 0;   // follow-ups and shrinking, which are not counted as cases
  int64_t replaced = 0;     // cases run without the trigger of a known failure
  int64_t undiagnosed = 0;  // failed cases that no finding accounts for
  // The inconclusive cases that opdiff could not run to their end, by the reason.
  std::map<std::string, int64_t> limitations;

  std::map<std::string, std::string> gone;  // by id: the baseline's findings that did not show
  std::vector<Trial> known_failures;        // the baseline's cases that still fail, undiagnosed
  std::vector<CaseRecord> unsaved;
  Ints gaps;  // of a resumed campaign: the cases before its last that were not counted

  [[nodiscard]] Counts counts() const;
  // Does nothing for an empty reason.
  void count_limitation(const std::string& reason);
};

}  // namespace opdiff

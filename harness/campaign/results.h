#pragma once

#include "harness/campaign/coverage.h"
#include "harness/campaign/profile_tally.h"
#include "harness/findings/baseline.h"
#include "harness/findings/finding.h"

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

// What a store keeps of each counted case.
struct CaseRecord {
  int64_t number;
  int64_t digest;  // of its line
  std::string family;
  int64_t elements;
  Outcome outcome;
  int64_t entry;  // of its diagnosis in the log; negative if there is none
};

// What became of a case that the user gave.
struct Verdict {
  std::string title;
  Outcome outcome;
  bool bit_exact;
  std::optional<size_t> entry;  // of its diagnosis in the log
  std::string placement;        // empty without a delegate
  std::string limitation;       // as in Execution
  bool is_line;                 // false for a stored model
};

// The results of a campaign on one target.
struct Results {
  Seconds elapsed{};
  std::map<std::string, Tally> by_family;
  DiagnosisLog log;
  // Made from the log by `group`. While a campaign runs, each has only its first diagnosis.
  std::vector<Finding> findings;
  std::map<int64_t, Verdict> verdicts;
  Coverage coverage;
  ProfileTally profiles;
  int64_t bit_exact = 0;
  int64_t extra_runs = 0;  // for verdicts and diagnoses; they are not counted as cases
  int64_t replaced = 0;    // cases run without the trigger of a known failure
  Counts undiagnosed;      // failed cases that no diagnosis accounts for
  // The inconclusive cases that opdiff could not run to their end, by the reason.
  std::map<std::string, int64_t> limitations;

  std::map<std::string, std::string> gone;  // by id: the baseline's findings that did not show
  int64_t lost_cases = 0;                   // those that worked in the baseline, and do not now
  std::vector<Loss> losses;                 // the shortest of those for each diagnosis
  std::vector<CaseRecord> unsaved;
  Ints gaps;  // of a resumed campaign: the cases before its last that were not counted

  [[nodiscard]] Counts counts() const;
  void group(const AccuracyPolicy& policy);
  // The place among the findings of the one that has this entry of the log.
  [[nodiscard]] size_t finding_with(size_t entry) const;
  void count_loss(const Loss& loss);
  // Does nothing for an empty reason.
  void count_limitation(const std::string& reason);
};

}  // namespace opdiff

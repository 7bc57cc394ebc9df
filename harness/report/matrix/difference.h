#pragma once

#include "harness/campaign/results.h"
#include "harness/report/text.h"

namespace opdiff {

// A finding that only one of two runs has, or that has spread to cases which worked.
struct ChangedFinding {
  std::string id;
  Outcome outcome;
  std::string op;
  std::string cause;
  std::string title;  // of its case
  // What the other run made of the very same cases. If it ran none, the change is not confirmed.
  Counts in_other_run;
  bool is_loss = false;  // cases that worked in the old run no longer give what they gave there
};

// One target in two runs.
struct TargetDifference {
  std::string old_title;  // empty if only the new run has the target
  std::string new_title;
  std::set<int64_t> old_generators{};
  std::set<int64_t> new_generators{};
  std::vector<ChangedFinding> broken{};
  std::vector<ChangedFinding> fixed{};
  int64_t unchanged = 0;
};

// Pairs the targets of two output folders by name. If each has only one, those two are compared.
std::vector<TargetDifference> compare_runs(const std::string& old_source,
                                           const std::string& new_source);

struct DiffReport {
  std::vector<TargetDifference> targets;
  int64_t new_faults = 0;  // broken findings that have a failing outcome, or are losses

  [[nodiscard]] bool passed() const { return new_faults == 0; }
};
View view_of(const DiffReport& report);

}  // namespace opdiff

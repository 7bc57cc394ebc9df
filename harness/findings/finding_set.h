#pragma once

#include "harness/findings/finding.h"

namespace opdiff {

// The findings on one target so far.
class FindingSet {
 public:
  [[nodiscard]] const std::vector<Finding>& findings() const { return findings_; }
  // The variants of the findings that cover the trial's case, each with those that say the same.
  [[nodiscard]] Explanation hypotheses_for(const Trial& trial) const;
  // The finding that accounts for a failed trial.
  [[nodiscard]] std::optional<size_t> recognise(const Trial& trial,
                                                const AccuracyPolicy& policy) const;
  // This variant, or one that says the same.
  [[nodiscard]] bool has_met(const FaultHypothesis& hypothesis) const;
  [[nodiscard]] bool is_new(const Finding& finding) const;
  // Returns the finding's place, which is an earlier one's if the cause is the same.
  size_t learn(Finding finding);
  // For one that an earlier run has already told apart from the others.
  size_t restore(Finding finding) {
    findings_.push_back(std::move(finding));
    return findings_.size() - 1;
  }
  // A case that ran to its end shows where no refusal, crash or hang is triggered.
  void learn_from_completed(const Trial& trial);

 private:
  // Each finding and each consequence, with the place that it counts for.
  [[nodiscard]] std::vector<std::pair<const Finding*, size_t>> diagnoses() const;

  std::vector<Finding> findings_;
  // Other symptoms of the finding in that place. They are recognised, but not reported.
  std::vector<std::pair<Finding, size_t>> consequences_;
};

// The variant of an explanation that decides the outcome.
const FaultHypothesis& gravest(const Explanation& explanation);

}  // namespace opdiff

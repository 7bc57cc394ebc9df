#pragma once

#include "harness/findings/finding.h"

namespace opdiff {

// The findings on one target so far.
class FindingSet {
 public:
  [[nodiscard]] const std::vector<Finding>& findings() const { return findings_; }
  // The known faults that are expected in the trial's case, with all hypotheses of the same causes.
  [[nodiscard]] Explanation hypotheses_for(const Trial& trial) const;
  // The place of the known finding that accounts for a failed trial, if one does.
  [[nodiscard]] std::optional<size_t> recognise(const Trial& trial,
                                                const AccuracyPolicy& policy) const;
  // Whether some finding has this hypothesis, or another of the same cause.
  [[nodiscard]] bool has_met(const FaultHypothesis& hypothesis) const;
  [[nodiscard]] bool is_new(const Finding& finding) const;
  // Adds the finding, or merges it into an earlier one of the same cause. Returns its place.
  size_t learn(Finding finding);
  // Adds a finding without merging, since an earlier run has already told it apart.
  size_t restore(Finding finding) {
    findings_.push_back(std::move(finding));
    return findings_.size() - 1;
  }
  // Narrows the triggers of refusals, crashes and hangs by a case that ran to its end.
  void learn_from_completed(const Trial& trial);

 private:
  // Each finding and each consequence, with the place that it counts for.
  [[nodiscard]] std::vector<std::pair<const Finding*, size_t>> diagnoses() const;

  std::vector<Finding> findings_;
  // Other symptoms of the finding in that place. They are recognised, but not reported.
  std::vector<std::pair<Finding, size_t>> consequences_;
};

// The hypothesis with the most serious outcome, which is the outcome of the whole explanation.
const FaultHypothesis& gravest(const Explanation& explanation);

}  // namespace opdiff

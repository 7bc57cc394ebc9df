#pragma once

#include "harness/campaign/campaign.h"

namespace opdiff {

// What a baseline's cases give on the backend now.
struct BaselineReplay {
  DiagnosisLog known;                 // of the known findings that still show
  std::vector<Trial> failures;        // their cases whose outcomes do not fail the run, undiagnosed
  std::set<std::string> later_cases;  // each but the first of a finding, if it fails as before
  bool lists_symptoms = false;        // the baseline has a case for each symptom of a named fault
  Results results;  // what has gone and what is lost, with the diagnoses of the losses

  [[nodiscard]] bool knows(const Diagnosis& diagnosis, const AccuracyPolicy& policy) const;
};

// Runs the cases of the baseline's findings, and the `worked` ones. To save time, a case that still
// fails as before is diagnosed only if it has outputs, or its outcome is in `failing`.
BaselineReplay replay_baseline(const Baseline& baseline, const std::vector<Spec>& worked,
                               const std::set<Outcome>& failing, const Plan& plan,
                               WorkerPool& workers);

}  // namespace opdiff

#pragma once

#include <memory>

#include "harness/diagnose/hypothesis_tester.h"
#include "harness/diagnose/symptom.h"
#include "harness/diagnose/trigger.h"

namespace opdiff {

// What a release that kept only text has stored of a finding.
struct StoredWords {
  std::string id;
  std::string cause;
  Strings families;
  std::vector<std::pair<std::string, std::string>> triggers;  // a case line and its conditions
};

// One shrunk case, and what it shows.
struct Diagnosis {
  Trial trial;
  Outcome outcome = Outcome::kMismatch;
  const FaultHypothesis* hypothesis = nullptr;  // null if none explains the outputs
  Explanation beside{};  // precisions and faults that the hypothesis needs in order to fit
  std::optional<Symptom> symptom{};  // of wrong outputs that no hypothesis explains
  std::string signature{};           // of a refusal, fallback, crash or hang
  Trigger trigger{};
  double largest_error = 0;        // of wrong values
  bool needs_rare_values = false;  // most other seeds do not show it
  bool shrunk = true;              // false if the time ran out first
  bool repeats_alone = true;       // false if it did not fail again in a new process
  bool damages_memory = false;     // cases like it crash in ways that change from run to run
  bool has_stable_values = false;  // a new process gave the same wrong bits
  std::optional<Trial> widest{};   // a larger case with the same wrong values, for a picture
  std::optional<StoredWords> stored_words{};

  [[nodiscard]] bool has_wrong_form() const {
    return !trial.deviations.empty() && trial.deviations[0].kind != Deviation::Kind::kValues;
  }
};

// A diagnosis never changes, so threads and findings share it.
using SharedDiagnosis = std::shared_ptr<const Diagnosis>;
using Diagnoses = std::vector<SharedDiagnosis>;

}  // namespace opdiff

#pragma once

#include "harness/findings/diagnosis_log.h"

namespace opdiff {

// One cause of failures. It is the clearest of the diagnoses of that cause, with all the others.
struct Finding : Diagnosis {
  explicit Finding(Diagnosis diagnosis) : Diagnosis(std::move(diagnosis)) {}

  std::string found_in = trial.title;  // the title of the case before shrinking
  Strings families{trial.family()};
  Diagnoses others;  // the same cause in other operators, cases or symptoms
  Sighting sighting;
  std::vector<size_t> entries;  // its places in the log, its own first

  bool is_generated = false;       // its case comes from a campaign, and not from the user
  bool names_operators = false;    // it is about nodes of a model that only their types describe
  bool holds_real_values = false;  // the case has weights or inputs from a user's model

  // Its own diagnosis, and then the others.
  [[nodiscard]] std::vector<const Diagnosis*> diagnoses() const {
    std::vector<const Diagnosis*> all{this};
    for (const SharedDiagnosis& other : others) all.push_back(other.get());
    return all;
  }
};

}  // namespace opdiff

#pragma once

#include "harness/findings/diagnosis_log.h"

namespace opdiff {

// A finding that the user has reviewed. It is identified by its cases, since the meaning of a case
// line never changes, while the words for a cause may.
struct KnownFinding {
  std::string target;
  std::string id;
  Outcome outcome;
  std::string op;
  std::string cause;
  std::vector<Spec> cases;
  std::vector<ValueSample> samples{};
};

// What worked on one target in one run.
struct WorkedCases {
  std::string target;
  std::string campaign;     // the settings that chose its cases; empty if the user gave them
  std::vector<Spec> cases;  // they passed, and between them have each feature that did
  std::string outcomes;     // a letter for each case of the campaign
};

struct Baseline {
  std::vector<KnownFinding> known;
  std::vector<WorkedCases> worked;

  // The part that is about this target, in any version. Of several records of one campaign, it has
  // only the last.
  [[nodiscard]] Baseline about(const std::string& target) const;
};

// The letters of WorkedCases::outcomes. A case that was not run has kUnknownOutcome.
constexpr char kUnknownOutcome = '?';
char letter_of(Outcome outcome);
std::optional<Outcome> outcome_of_letter(char letter);

// A case that worked before, and does not work in the same way now.
struct Loss {
  std::string line;
  Outcome before;
  Outcome now;         // the same as `before` if a known fault now gives other values
  int64_t entry = -1;  // of the diagnosis that accounts for it, if there is one
};

// Whether a backend that had the first outcome has lost something with the second. A backend that
// turns to another reading gives its users other results, so that counts in both directions.
bool is_loss(Outcome before, Outcome now);

}  // namespace opdiff

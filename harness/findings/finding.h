#pragma once

#include "harness/diagnose/hypothesis_tester.h"
#include "harness/diagnose/trigger.h"

namespace opdiff {

// One cause of failures, with the smallest case that shows it.
struct Finding {
  Trial trial;
  std::string found_in;  // the title of the case before shrinking
  Outcome outcome = Outcome::kMismatch;
  const FaultHypothesis* hypothesis = nullptr;  // null if none explains the outputs
  // What is wrong, without the conditions. A store keeps only this of a symptom, so it also serves
  // as the symptom's identity.
  std::string headline{};
  std::string signature{};            // of a refusal, fallback, crash or hang
  bool has_specific_symptom = false;  // the headline is a symptom that few faults have
  bool states_largest_error = false;  // the headline is a precision, with the size of the errors
  // The fault appears if any one of these matches. The first is that of `trial`.
  std::vector<Trigger> triggers{};
  Strings families{};
  Explanation required_faults{};   // the known faults that affect even the shrunk case
  bool needs_rare_values = false;  // most other seeds do not show it
  bool shrunk = true;              // false if the time ran out first
  bool repeats_alone = true;       // false if it did not fail again in a new process
  std::optional<Trial> widest{};   // a larger case with the same wrong values, for a picture
  bool holds_real_values = false;  // the case has weights or inputs from a user's model

  // The triggers that a report lists: those that no other one subsumes. Empty if the fault needs no
  // condition.
  [[nodiscard]] std::vector<TriggerSummary> reported_triggers() const;
  // The gist of the backend's own message, if it explains the failure. Otherwise empty.
  [[nodiscard]] std::optional<std::string> quoted_message() const;
  // Whether the fault is expected to appear in the other case.
  [[nodiscard]] bool covers(const Trial& other) const;
  // The first trigger that matches the other case, or null.
  [[nodiscard]] const Trigger* trigger_of(const Trial& other) const;
};

}  // namespace opdiff

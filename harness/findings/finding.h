#pragma once

#include "harness/diagnose/hypothesis_tester.h"
#include "harness/diagnose/trigger.h"

namespace opdiff {

// One cause, with the smallest case that shows it.
struct Finding {
  Trial trial;
  std::string found_in;  // the title of the case before shrinking
  Outcome outcome = Outcome::kMismatch;
  const FaultHypothesis* hypothesis = nullptr;  // if one names the cause
  std::string headline{};                       // what is wrong, without the conditions
  std::string signature{};                      // of a refusal or crash
  bool has_specific_symptom = false;            // the headline is a symptom that few faults have
  // Any one of them sets the fault off. The first is that of `trial`.
  std::vector<Trigger> triggers{};
  Strings families{};
  // The known faults that even the shrunk case cannot do without.
  Explanation required_faults{};
  bool needs_rare_values = false;
  bool shrunk = true;         // false if the time ran out first
  bool repeats_alone = true;  // in a fresh worker

  std::optional<Trial> widest{};  // a larger case with the same wrong values, for a picture

  bool holds_real_values = false;  // of a user's model

  // One line: "input_forget is ignored".
  [[nodiscard]] std::string cause() const;
  // The figures, or the backend's message.
  [[nodiscard]] std::string evidence() const;
  [[nodiscard]] bool covers(const Trial& other) const;
  // Null if none matches.
  [[nodiscard]] const Trigger* trigger_of(const Trial& other) const;
};

}  // namespace opdiff

#pragma once

#include "harness/judge/explainer.h"
#include "harness/judge/trigger.h"

namespace opdiff {

// One cause, with the smallest case that shows it.
struct Finding {
  Trial trial;
  std::string found_in;  // the title of the case before shrinking
  Outcome outcome = Outcome::kMismatch;
  const Variant* variant = nullptr;  // if one names the cause
  std::string headline{};            // what is wrong, without the conditions
  std::string signature{};           // of a refusal or crash
  bool telling = false;              // the headline is a symptom that only one fault has
  // Any one of them sets the fault off. The first is that of `trial`.
  std::vector<Trigger> triggers{};
  Strings families{};
  bool needs_rare_values = false;
  bool shrunk = true;         // false if the time ran out first
  bool repeats_alone = true;  // in a fresh worker

  // One line: "input_forget is ignored".
  [[nodiscard]] std::string cause() const;
  // The figures, or the backend's message.
  [[nodiscard]] std::string evidence() const;
  [[nodiscard]] bool covers(const Trial& other) const;
  // Null if none matches.
  [[nodiscard]] const Trigger* trigger_of(const Trial& other) const;
  // Takes in a finding with the same cause, and tells whether it was one.
  bool absorb(const Finding& other);
};

// The findings on one target so far.
class Knowledge {
 public:
  [[nodiscard]] const std::vector<Finding>& findings() const { return findings_; }
  // The variants of the findings that cover the trial's case, each with those that say the same.
  [[nodiscard]] Explanation variants_for(const Trial& trial) const;
  // The finding that accounts for a failed trial.
  [[nodiscard]] std::optional<size_t> recognise(const Trial& trial, const Standard& standard) const;
  // This variant, or another that claims the same coarse type.
  [[nodiscard]] bool has_met(const Variant& variant) const;
  [[nodiscard]] bool is_new(const Finding& finding) const;
  // Returns the finding's place, which is an earlier one's if the cause is the same.
  size_t learn(Finding finding);
  // A case that ran to its end shows where no refusal, crash or hang is triggered.
  void learn_from_completed(const Trial& trial);

 private:
  std::vector<Finding> findings_;
};

// The variant of an explanation that decides the outcome.
const Variant& gravest(const Explanation& explanation);

}  // namespace opdiff

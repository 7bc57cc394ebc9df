#pragma once

#include "harness/diagnose/condition.h"

namespace opdiff {

// What a report says about a trigger.
struct TriggerSummary {
  Conditions conditions{};  // these have a stage only if the case has several kinds of stage
  Strings pattern{};        // the stages in order, if the fault needs more than one
  std::string deprecated_operator{};  // as in Traits
  bool has_exceptions = false;        // some cases meet the conditions and still pass

  [[nodiscard]] bool empty() const { return *this == TriggerSummary{}; }
  friend bool operator==(const TriggerSummary&, const TriggerSummary&) = default;
};

// The conditions under which a fault appears. They are learned from cases that show the fault, and
// from nearby cases that do not.
class Trigger {
 public:
  // `shrunk`, which has these traits, shows the fault. Each of `passing` differs from it in one
  // respect, and does not.
  Trigger(Spec shrunk, Traits traits, std::vector<Traits> passing);

  // What a store keeps of a trigger: all that it has learned from.
  struct Evidence {
    Strings showing;    // case lines, the shrunk one first
    Strings passing;    // case lines
    Strings narrowing;  // the names of conditions
    int64_t passing_random_cases;
  };
  explicit Trigger(const Evidence& evidence);
  [[nodiscard]] Evidence evidence() const;

  // Widens the trigger to more cases that show the fault, given nearest first. A case is left out
  // if the trigger would then match a passing case, since it must have another cause.
  void admit(std::vector<Traits> cases);
  // Widens the trigger to all the cases of another one. Returns false, and changes nothing, if it
  // would then match a passing case of either.
  bool absorb(const Trigger& other);
  // Records a random case that passed. If it meets the conditions, we cannot tell which of its many
  // differences mattered, so all such cases together add at most one condition.
  void add_passing_case(const Traits& traits);

  [[nodiscard]] bool matches(const Traits& traits) const;
  [[nodiscard]] bool matches_case_of(const Trigger& other) const {
    return matches(other.showing_.front());
  }
  // Whether the other needs all that this one does, apart from what only makes a fault visible.
  [[nodiscard]] bool subsumes(const Trigger& other) const;
  [[nodiscard]] bool shares_a_condition_with(const Trigger& other) const;
  [[nodiscard]] const Spec& shrunk() const { return shrunk_; }
  [[nodiscard]] TriggerSummary summary() const;
  // The summary in words: "when hidden > 16 and clip is given". Empty if the fault needs nothing.
  [[nodiscard]] std::string text() const;

 private:
  void choose_conditions() {
    conditions_ = separating_conditions(common_conditions(showing_), passing_);
  }

  Spec shrunk_;
  std::multiset<std::string> ops_;
  std::vector<Traits> showing_;
  std::vector<Traits> passing_;  // the common conditions of showing_ rule out each of these
  Conditions conditions_;
  // The conditions that hold for the shrunk case and for none of the passing random cases, the
  // likeliest first. Unset until there is such a case.
  std::optional<Conditions> narrowing_;
  int64_t passing_random_cases_ = 0;
};

}  // namespace opdiff

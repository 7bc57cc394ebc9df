#pragma once

#include "harness/diagnose/condition.h"

namespace opdiff {

// What a fault needs, learned from cases that show it and from near ones that do not.
class Trigger {
 public:
  // `shrunk`, with these traits, shows the fault. Each of `passing` differs from it in one respect,
  // and does not.
  Trigger(Spec shrunk, Traits traits, std::vector<Traits> passing);

  // All that it has learned from, as case lines and words.
  struct Evidence {
    Strings showing;
    Strings passing;
    Strings narrowing;
    int64_t passing_random_cases;
  };
  explicit Trigger(const Evidence& evidence);
  [[nodiscard]] Evidence evidence() const;

  // Widens the trigger to more cases that show the fault, the nearest first. Leaves out any that
  // would make it cover a spared case: those have another cause.
  void admit(std::vector<Traits> cases);
  // The same for a whole trigger, or for none of it.
  bool absorb(const Trigger& other);
  // Takes in a case from afar that does not show the fault. As it differs in many respects, such
  // cases may only add one condition between them.
  void add_passing_case(const Traits& traits);

  [[nodiscard]] bool matches(const Traits& traits) const;
  [[nodiscard]] bool matches_case_of(const Trigger& other) const {
    return matches(other.showing_.front());
  }
  // Whether the other needs all that this one does, apart from what only makes a fault visible.
  [[nodiscard]] bool takes_in(const Trigger& other) const;
  [[nodiscard]] bool shares_a_condition_with(const Trigger& other) const;
  [[nodiscard]] const Spec& shrunk() const { return shrunk_; }
  // "when hidden > 16 and clip is given"; empty if the fault needs nothing.
  [[nodiscard]] std::string text() const;

 private:
  void choose_conditions();

  Spec shrunk_;
  std::multiset<std::string> ops_;
  std::vector<Traits> showing_;
  std::vector<Traits> passing_;  // those that some condition tells apart from all of showing_
  Conditions conditions_;
  // What holds for the shrunk case and for none of the spared ones from afar. Unset before the
  // first.
  std::optional<Conditions> narrowing_;
  int64_t passing_random_cases_ = 0;
};

}  // namespace opdiff

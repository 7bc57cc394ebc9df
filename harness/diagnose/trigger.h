#pragma once

#include "harness/diagnose/condition.h"

namespace opdiff {

// The conditions under which a fault appears.
struct Trigger {
  std::multiset<std::string> ops;
  Conditions conditions{};
  bool is_exact = true;  // nearly all cases that met the conditions showed the fault

  [[nodiscard]] bool matches(const Traits& traits) const;
  [[nodiscard]] bool matches_but_for_visibility(const Traits& traits) const;
  // The conditions that do more than make a fault visible, so that breaking one cures it. They are
  // without their stages, to compare the faults of different operators.
  [[nodiscard]] std::set<Condition> cures() const;
  [[nodiscard]] bool is_specific() const { return !cures().empty(); }
};

// The cases that a trigger is fitted to.
struct TriggerEvidence {
  std::vector<Traits> showing;          // the shrunk case comes first
  std::vector<Traits> passing_near{};   // each differs from that in one respect
  std::vector<Traits> passing_fresh{};  // these differ in several, so one alone proves nothing
  bool are_passes_certain = false;  // the fault would have shown in each, whatever its values
};

// Chooses few conditions that hold for the showing cases and rule out the passing ones. A size is
// among them only if the cases on both sides pin down its threshold or its remainder.
Trigger fit_trigger(const TriggerEvidence& evidence);

}  // namespace opdiff

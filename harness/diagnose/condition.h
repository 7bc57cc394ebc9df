#pragma once

#include "fuzz/case/traits.h"

namespace opdiff {

// One test on one trait of a case, such as "hidden is at least 17".
struct Condition {
  enum class Test { kOneOf, kSetting, kFact, kAtLeast, kAtMost, kNotMultiple, kMultiple };
  Test test;
  Trait trait;
  int64_t number = 0;         // that a size is compared with or divided by
  std::set<Choice> values{};  // for kOneOf

  [[nodiscard]] bool holds(const Traits& traits) const;
  // Whether many faults need this just to become visible, as they need a second time step.
  [[nodiscard]] bool only_affects_visibility() const;
  // Whether nearly all faults need it, so that it says nothing about any one of them.
  [[nodiscard]] bool is_prerequisite() const;
  // The same condition without its stage, to compare the conditions of different operators.
  [[nodiscard]] Condition in_any_stage() const;

  friend auto operator<=>(const Condition&, const Condition&) = default;
};
using Conditions = std::vector<Condition>;

bool all_hold(const Conditions& conditions, const Traits& traits);
// Whether each of the cases fails at least one of the conditions.
bool rule_out(const Conditions& conditions, const std::vector<Traits>& cases);

// All the conditions that hold for every one of `cases`, the simplest first.
Conditions common_conditions(const std::vector<Traits>& cases);
// A small subset of `candidates` that rules out the `passing` cases, as all of them together must.
Conditions separating_conditions(const Conditions& candidates, const std::vector<Traits>& passing);

}  // namespace opdiff

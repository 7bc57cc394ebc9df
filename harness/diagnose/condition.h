#pragma once

#include "fuzz/case/traits.h"

namespace opdiff {

// One test on one trait of a case, such as "hidden is at least 17".
struct Condition {
  // Stores keep these by their numbers.
  enum class Test { kOneOf, kNoneOf, kHolds, kAtLeast, kAtMost, kNotMultiple, kMultiple };
  Test test;
  Trait trait;
  int64_t number = 0;              // that a size is compared with or divided by
  std::set<std::string> values{};  // for kOneOf and kNoneOf

  [[nodiscard]] bool holds(const Traits& traits) const;
  // Whether many faults need this just to become visible, as they need a second time step.
  [[nodiscard]] bool only_affects_visibility() const;
  // Whether nearly all faults need it, so that it says nothing about any one of them.
  [[nodiscard]] bool is_prerequisite() const;
  // Whether it is a threshold or a remainder of a length.
  [[nodiscard]] bool limits_a_length() const;

  friend auto operator<=>(const Condition&, const Condition&) = default;
};
using Conditions = std::vector<Condition>;

bool all_hold(const Conditions& conditions, const Traits& traits);

}  // namespace opdiff

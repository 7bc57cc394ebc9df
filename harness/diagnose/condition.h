#pragma once

#include "fuzz/case/traits.h"

namespace opdiff {

struct Condition {
  enum class Kind { kOneOf, kSetting, kFact, kAtLeast, kAtMost, kNotMultiple, kMultiple };
  Kind kind;
  Trait trait;
  int64_t number = 0;
  std::set<Choice> values{};

  [[nodiscard]] bool holds(const Traits& traits) const;
  // Many faults need this to be seen, such as a second step or a state that is not zero.
  [[nodiscard]] bool only_affects_visibility() const;
  [[nodiscard]] bool is_prerequisite() const;
  [[nodiscard]] std::string text() const;  // "hidden > 16"
};
using Conditions = std::vector<Condition>;

// All that holds for every one of `cases`, the plainest first.
Conditions common_conditions(const std::vector<Traits>& cases);
bool all_hold(const Conditions& conditions, const Traits& traits);

}  // namespace opdiff

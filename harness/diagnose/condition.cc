#include "harness/diagnose/condition.h"

#include <algorithm>

namespace opdiff {

bool Condition::holds(const Traits& traits) const {
  using enum Test;
  if (test == kHolds) return traits.settings.contains(trait) || traits.facts.contains(trait);
  if (const auto choice = traits.choices.find(trait); choice != traits.choices.end())
    return values.contains(choice->second.name) == (test == kOneOf);
  const auto size = traits.sizes.find(trait);
  if (size == traits.sizes.end()) return false;
  if (test == kOneOf || test == kNoneOf)
    return values.contains(std::to_string(size->second)) == (test == kOneOf);
  if (test == kAtLeast) return size->second >= number;
  if (test == kAtMost) return size->second <= number;
  return (size->second % number == 0) == (test == kMultiple);
}

bool Condition::only_affects_visibility() const {
  if (test == Test::kAtLeast) return number <= 2;
  if (test > Test::kHolds) return false;
  return trait.role != Trait::Role::kOrdinary && trait.role != Trait::Role::kEnumerable;
}

bool Condition::is_prerequisite() const {
  return trait.role == Trait::Role::kPrerequisite &&
         (test == Test::kHolds || (test == Test::kAtLeast && number == 2));
}

bool Condition::limits_a_length() const {
  return trait.role != Trait::Role::kEnumerable &&
         (test > Test::kAtMost || (test > Test::kHolds && number > 2));
}

bool all_hold(const Conditions& conditions, const Traits& traits) {
  return std::ranges::all_of(conditions,
                             [&](const Condition& condition) { return condition.holds(traits); });
}

}  // namespace opdiff

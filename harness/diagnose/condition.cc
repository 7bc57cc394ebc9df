#include "harness/diagnose/condition.h"

#include <algorithm>

#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

using enum Condition::Test;

void add_size_conditions(Conditions& all, const Trait& trait, const std::vector<Traits>& showing) {
  std::set<int64_t> sizes;
  for (const Traits& traits : showing) {
    if (traits.sizes.contains(trait)) sizes.insert(traits.sizes.at(trait));
  }
  all.push_back({kAtLeast, trait, *sizes.begin()});
  all.push_back({kAtMost, trait, *sizes.rbegin()});
  // One or two sizes often share a remainder by chance.
  if (sizes.size() < 3 || trait.role == Trait::Role::kVersion) return;
  for (const int64_t width : {2, 4, 8, 16, 32, 64}) all.push_back({kNotMultiple, trait, width});
  for (const int64_t width : {64, 32, 16, 8, 4, 2}) all.push_back({kMultiple, trait, width});
}

}  // namespace

Conditions common_conditions(const std::vector<Traits>& cases) {
  Conditions all;
  const Traits& first = cases.front();
  for (const auto& choice : first.choices) {
    Condition& condition = all.emplace_back(Condition{kOneOf, choice.first});
    for (const Traits& traits : cases) {
      if (traits.choices.contains(choice.first))
        condition.values.insert(traits.choices.at(choice.first));
    }
  }
  for (const Trait& setting : first.settings) all.push_back({kSetting, setting});
  for (const Trait& fact : first.facts) all.push_back({kFact, fact});
  for (const auto& size : first.sizes) add_size_conditions(all, size.first, cases);
  std::erase_if(all, [&](const Condition& condition) {
    return !std::ranges::all_of(cases,
                                [&](const Traits& traits) { return condition.holds(traits); });
  });
  return all;
}

bool all_hold(const Conditions& conditions, const Traits& traits) {
  return std::ranges::all_of(conditions,
                             [&](const Condition& condition) { return condition.holds(traits); });
}

bool rule_out(const Conditions& conditions, const std::vector<Traits>& cases) {
  return std::ranges::none_of(cases,
                              [&](const Traits& traits) { return all_hold(conditions, traits); });
}

Conditions separating_conditions(const Conditions& candidates, const std::vector<Traits>& passing) {
  std::vector<const Traits*> left;
  for (const Traits& traits : passing) left.push_back(&traits);
  // Each step chooses the candidate that rules out the most of the cases that are left.
  std::set<size_t> chosen;
  while (!left.empty()) {
    Ints ruled_out;
    for (const Condition& candidate : candidates) {
      ruled_out.push_back(std::ranges::count_if(
          left, [&](const Traits* traits) { return !candidate.holds(*traits); }));
    }
    const size_t best = std::ranges::max_element(ruled_out) - ruled_out.begin();
    std::erase_if(left, [&](const Traits* traits) { return !candidates[best].holds(*traits); });
    chosen.insert(best);
  }
  Conditions conditions;
  for (const size_t index : chosen) conditions.push_back(candidates[index]);
  // A later choice may have made an earlier one needless.
  for (size_t i = conditions.size(); i-- > 0;) {
    Conditions fewer = conditions;
    fewer.erase(fewer.begin() + static_cast<int64_t>(i));
    if (rule_out(fewer, passing)) conditions = fewer;
  }
  return conditions;
}

bool Condition::holds(const Traits& traits) const {
  if (test == kSetting) return traits.settings.contains(trait);
  if (test == kFact) return traits.facts.contains(trait);
  if (test == kOneOf)
    return traits.choices.contains(trait) && values.contains(traits.choices.at(trait));
  const auto size = traits.sizes.find(trait);
  if (size == traits.sizes.end()) return false;
  if (test == kAtLeast) return size->second >= number;
  if (test == kAtMost) return size->second <= number;
  return (size->second % number == 0) == (test == kMultiple);
}

bool Condition::only_affects_visibility() const {
  if (test == kOneOf) return std::ranges::all_of(values, &Choice::is_revealing);
  if (test == kAtLeast) return number <= 2;
  if (test == kAtMost) return number > 0 && trait.role != Trait::Role::kVersion;
  return (test == kSetting || test == kFact) && trait.role != Trait::Role::kOrdinary;
}

bool Condition::is_prerequisite() const {
  return trait.role == Trait::Role::kPrerequisite &&
         (test == kFact || (test == kAtLeast && number == 2));
}

Condition Condition::in_any_stage() const {
  return {test, {"", trait.name, trait.role}, number, values};
}

}  // namespace opdiff

#include "harness/diagnose/condition.h"

#include <algorithm>

#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

using enum Condition::Kind;

void add_size_conditions(Conditions& all, const Trait& trait, const std::vector<Traits>& showing) {
  std::set<int64_t> sizes;
  for (const Traits& traits : showing) {
    if (traits.sizes.contains(trait)) sizes.insert(traits.sizes.at(trait));
  }
  all.push_back({kAtLeast, trait, *sizes.begin()});
  all.push_back({kAtMost, trait, *sizes.rbegin()});
  // Fewer sizes than this share a remainder by chance.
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

bool Condition::holds(const Traits& traits) const {
  if (kind == kSetting) return traits.settings.contains(trait);
  if (kind == kFact) return traits.facts.contains(trait);
  if (kind == kOneOf)
    return traits.choices.contains(trait) && values.contains(traits.choices.at(trait));
  const auto size = traits.sizes.find(trait);
  if (size == traits.sizes.end()) return false;
  if (kind == kAtLeast) return size->second >= number;
  if (kind == kAtMost) return size->second <= number;
  return (size->second % number == 0) == (kind == kMultiple);
}

bool Condition::only_affects_visibility() const {
  if (kind == kOneOf) return std::ranges::all_of(values, &Choice::is_revealing);
  if (kind == kAtLeast) return number <= 2;
  if (kind == kAtMost) return number > 0 && trait.role != Trait::Role::kVersion;
  return (kind == kSetting || kind == kFact) && trait.role != Trait::Role::kOrdinary;
}

bool Condition::is_prerequisite() const {
  return trait.role == Trait::Role::kPrerequisite &&
         (kind == kFact || (kind == kAtLeast && number == 2));
}

std::string Condition::text() const {
  switch (kind) {
    case kOneOf: {
      Strings names;
      for (const Choice& choice : values) names.push_back(choice.name);
      return fmt::format("{} is {}", trait.name, join(names, " or "));
    }
    case kAtLeast:
      return fmt::format("{} > {}", trait.name, number - 1);
    case kAtMost:
      return number <= 1 ? fmt::format("{} is {}", trait.name, number)
                         : fmt::format("{} < {}", trait.name, number + 1);
    case kNotMultiple:
      return number == 2 ? trait.name + " is odd"
                         : fmt::format("{} is not a multiple of {}", trait.name, number);
    case kMultiple:
      return number == 2 ? trait.name + " is even"
                         : fmt::format("{} is a multiple of {}", trait.name, number);
    default:
      return trait.name;
  }
}

}  // namespace opdiff

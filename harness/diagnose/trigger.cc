#include "harness/diagnose/trigger.h"

#include <algorithm>
#include <functional>

namespace opdiff {
namespace {

using enum Condition::Test;
using Sizes = std::set<int64_t>;

// A case outside a condition may fail by another fault. So one such case is excused for every so
// many that pass.
constexpr int64_t kPassingForAnException = 8;
// A trigger is exact if it has this many failing cases for each one that passed.
constexpr int64_t kShowingForAPass = 5;

struct PassingCase {
  const Traits* traits;
  int64_t weight;
};
using PassingCases = std::vector<PassingCase>;

// Offers the shorter of two lists: the values that fail, or those that never do.
void add_value_lists(Conditions& all, const Trait& trait, const std::set<std::string>& showing,
                     std::set<std::string> passing) {
  std::erase_if(passing, [&](const std::string& value) { return showing.contains(value); });
  if (passing.empty()) return;
  all.push_back(showing.size() == 1 || showing.size() < passing.size() || passing.size() > 4
                    ? Condition{kOneOf, trait, 0, showing}
                    : Condition{kNoneOf, trait, 0, passing});
}

void add_choice_conditions(Conditions& all, Trait trait, const std::vector<Traits>& showing,
                           const PassingCases& passing) {
  std::set<std::string> shown;
  std::set<std::string> passed;
  bool are_all_revealing = true;
  for (const Traits& traits : showing) {
    shown.insert(traits.choices.at(trait).name);
    are_all_revealing = are_all_revealing && traits.choices.at(trait).is_revealing;
  }
  for (const PassingCase& each : passing) passed.insert(each.traits->choices.at(trait).name);
  if (are_all_revealing) trait.role = Trait::Role::kRevealing;
  if (!showing.front().choices.at(trait).is_given) trait.role = Trait::Role::kAbsence;
  add_value_lists(all, trait, shown, passed);
}

void add_enumerable_conditions(Conditions& all, const Trait& trait, const Sizes& shown,
                               const Sizes& passed) {
  const auto texts = [](const Sizes& sizes) {
    std::set<std::string> words;
    for (const int64_t size : sizes) words.insert(std::to_string(size));
    return words;
  };
  all.push_back({kAtMost, trait, *shown.rbegin()});
  all.push_back({kAtLeast, trait, *shown.begin()});
  add_value_lists(all, trait, texts(shown), texts(passed));
}

void add_length_conditions(Conditions& all, const Trait& trait, const Sizes& shown,
                           const Sizes& passed) {
  const int64_t least = *shown.begin();
  if (least > 1 && passed.contains(least - 1) && (least <= 3 || shown.size() >= 3))
    all.push_back({kAtLeast, trait, least});
  if (shown.size() == 1 && least <= 1) all.push_back({kAtMost, trait, least});
  const int64_t most = *shown.rbegin();
  if (shown.size() >= 3 && passed.contains(most + 1) && *passed.rbegin() > most + 1)
    all.push_back({kAtMost, trait, most});
  if (shown.size() < 3) return;
  for (const int64_t width : {2, 4, 8, 16, 32, 64}) {
    const auto is_multiple = [&](int64_t size) { return size % width == 0; };
    const auto passed_above = [&](const auto& test) {
      return std::count_if(passed.upper_bound(least), passed.end(), test);
    };
    if (std::ranges::none_of(shown, is_multiple) && passed_above(is_multiple) >= 2)
      all.push_back({kNotMultiple, trait, width});
    if (std::ranges::all_of(shown, is_multiple) && passed_above(std::not_fn(is_multiple)) >= 2)
      all.push_back({kMultiple, trait, width});
  }
}

// The conditions on the shrunk case's traits that are worth trying, the plainest first.
Conditions candidates_for(const std::vector<Traits>& showing, const PassingCases& passing) {
  Conditions all;
  const Traits& shrunk = showing.front();
  for (const auto& choice : shrunk.choices)
    add_choice_conditions(all, choice.first, showing, passing);
  for (const auto* traits : {&shrunk.settings, &shrunk.facts}) {
    for (const Trait& trait : *traits) all.push_back({kHolds, trait});
  }
  for (const auto& size : shrunk.sizes) {
    const Trait& trait = size.first;
    Sizes shown;
    Sizes passed;
    for (const Traits& traits : showing) {
      if (traits.sizes.contains(trait)) shown.insert(traits.sizes.at(trait));
    }
    for (const PassingCase& each : passing) {
      if (each.traits->sizes.contains(trait)) passed.insert(each.traits->sizes.at(trait));
    }
    const bool is_enumerable = trait.role == Trait::Role::kEnumerable;
    (is_enumerable ? add_enumerable_conditions : add_length_conditions)(all, trait, shown, passed);
  }
  return all;
}

// The weight of the passing cases that the condition rules out. 0 if failing cases contradict it.
int64_t worth_of(const Condition& condition, const std::vector<Traits>& showing,
                 const PassingCases& passing) {
  int64_t weight = 0;
  int64_t count = 0;
  for (const PassingCase& each : passing) {
    if (condition.holds(*each.traits)) continue;
    weight += each.weight;
    ++count;
  }
  const int64_t exceptions = std::ranges::count_if(
      showing, [&](const Traits& traits) { return !condition.holds(traits); });
  return weight >= 2 && exceptions * kPassingForAnException <= count ? weight : 0;
}

PassingCases those_meeting(const Conditions& conditions, PassingCases cases) {
  std::erase_if(cases,
                [&](const PassingCase& each) { return !all_hold(conditions, *each.traits); });
  return cases;
}

// Each step takes the condition that rules out the most of the passing cases that are left.
Conditions separating(const std::vector<Traits>& showing, const PassingCases& passing) {
  Conditions chosen;
  for (PassingCases left = passing; !left.empty(); left = those_meeting(chosen, left)) {
    const Conditions candidates = candidates_for(showing, left);
    // Of two that do as well, the one with the shorter list is the likelier.
    std::vector<std::pair<int64_t, int64_t>> worths;
    for (const Condition& each : candidates)
      worths.emplace_back(worth_of(each, showing, left),
                          -std::max<int64_t>(std::ssize(each.values), 2));
    const auto best = std::ranges::max_element(worths);
    if (best == worths.end() || best->first == 0) break;
    chosen.push_back(candidates[best - worths.begin()]);
  }
  // A later choice may have made an earlier one needless.
  for (size_t i = chosen.size(); i-- > 0;) {
    Conditions fewer = chosen;
    fewer.erase(fewer.begin() + static_cast<int64_t>(i));
    if (worth_of(chosen[i], showing, those_meeting(fewer, passing)) == 0) chosen = fewer;
  }
  return chosen;
}

}  // namespace

Trigger fit_trigger(const TriggerEvidence& evidence) {
  Trigger trigger{evidence.showing.at(0).ops};
  // Cases of other operators say nothing, since the operators are matched separately.
  std::vector<Traits> showing = evidence.showing;
  std::erase_if(showing, [&](const Traits& traits) { return traits.ops != trigger.ops; });
  PassingCases passing;
  for (const Traits& traits : evidence.passing_near) passing.push_back({&traits, 2});
  for (const Traits& traits : evidence.passing_fresh)
    passing.push_back({&traits, evidence.are_passes_certain ? 2 : 1});
  std::erase_if(passing, [&](const PassingCase& each) { return each.traits->ops != trigger.ops; });

  trigger.conditions = separating(showing, passing);
  const int64_t unexplained = std::ssize(those_meeting(trigger.conditions, passing));
  trigger.is_exact = evidence.are_passes_certain
                         ? unexplained == 0
                         : unexplained * kShowingForAPass <= std::ssize(showing);
  // A limit that leaves many passing cases unexplained is only the shortest length that was seen.
  if (unexplained * 2 > std::ssize(showing))
    std::erase_if(trigger.conditions, std::mem_fn(&Condition::limits_a_length));
  std::ranges::stable_sort(trigger.conditions, {}, [](const Condition& condition) {
    const bool is_minor = condition.only_affects_visibility();
    return std::tuple(is_minor, std::max(condition.test, kNoneOf),
                      is_minor && !condition.trait.op.empty());
  });
  return trigger;
}

bool Trigger::matches(const Traits& traits) const {
  return (std::ranges::includes(traits.ops, ops) && all_hold(conditions, traits)) ||
         std::ranges::any_of(traits.parts, [&](const Traits& part) { return matches(part); });
}

bool Trigger::matches_but_for_visibility(const Traits& traits) const {
  const auto holds = [&](const Condition& condition) {
    return condition.only_affects_visibility() || condition.holds(traits);
  };
  return (std::ranges::includes(traits.ops, ops) && std::ranges::all_of(conditions, holds)) ||
         std::ranges::any_of(traits.parts,
                             [&](const Traits& part) { return matches_but_for_visibility(part); });
}

std::set<Condition> Trigger::cures() const {
  std::set<Condition> essential;
  for (Condition condition : conditions) {
    condition.trait.op.clear();
    if (!condition.only_affects_visibility()) essential.insert(std::move(condition));
  }
  return essential;
}

}  // namespace opdiff

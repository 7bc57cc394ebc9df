#include "harness/judge/trigger.h"

#include <algorithm>

#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

using Conditions = std::vector<Condition>;
using enum Condition::Kind;

void add_size_conditions(Conditions& all, const Trait& trait, const std::vector<Traits>& showing) {
  std::set<int64_t> sizes;
  for (const Traits& traits : showing) {
    if (traits.sizes.contains(trait)) sizes.insert(traits.sizes.at(trait));
  }
  all.push_back({kAtLeast, trait, *sizes.begin()});
  all.push_back({kAtMost, trait, *sizes.rbegin()});
  // Fewer sizes than this share a remainder by chance.
  if (sizes.size() < 3 || trait.text == "opset") return;
  for (const int64_t width : {64, 32, 16, 8, 4, 2}) all.push_back({kNotMultiple, trait, width});
  for (const int64_t width : {2, 4, 8, 16, 32, 64}) all.push_back({kMultiple, trait, width});
}

// All that holds for every one of `showing`, the plainest first.
Conditions common_conditions(const std::vector<Traits>& showing) {
  Conditions all;
  const Traits& first = showing.front();
  for (const auto& choice : first.choices) {
    Condition& condition = all.emplace_back(Condition{kOneOf, choice.first});
    for (const Traits& traits : showing) {
      if (traits.choices.contains(choice.first))
        condition.values.insert(traits.choices.at(choice.first));
    }
  }
  for (const Trait& setting : first.settings) all.push_back({kSetting, setting});
  for (const Trait& fact : first.facts) all.push_back({kFact, fact});
  for (const auto& size : first.sizes) add_size_conditions(all, size.first, showing);
  std::erase_if(all, [&](const Condition& condition) {
    return !std::ranges::all_of(showing,
                                [&](const Traits& traits) { return condition.holds(traits); });
  });
  return all;
}

bool all_hold(const Conditions& conditions, const Traits& traits) {
  return std::ranges::all_of(conditions,
                             [&](const Condition& condition) { return condition.holds(traits); });
}

bool tells_apart(const std::vector<Traits>& showing, const std::vector<Traits>& spared) {
  const Conditions conditions = common_conditions(showing);
  return std::ranges::none_of(spared,
                              [&](const Traits& traits) { return all_hold(conditions, traits); });
}

}  // namespace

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

std::string Condition::text() const {
  switch (kind) {
    case kOneOf:
      return fmt::format("{} is {}", trait.text, join(values, " or "));
    case kAtLeast:
      return fmt::format("{} > {}", trait.text, number - 1);
    case kAtMost:
      return number <= 1 ? fmt::format("{} is {}", trait.text, number)
                         : fmt::format("{} < {}", trait.text, number + 1);
    case kNotMultiple:
      return fmt::format("{} is not a multiple of {}", trait.text, number);
    case kMultiple:
      return fmt::format("{} is a multiple of {}", trait.text, number);
    default:
      return trait.text;
  }
}

Trigger::Trigger(Traits shrunk, std::vector<Traits> spared)
    : ops_(shrunk.ops), showing_{std::move(shrunk)}, spared_(std::move(spared)) {
  // The operators are a condition of their own. And a fault that depends on the values can spare
  // a case that no trait tells apart.
  const Conditions conditions = common_conditions(showing_);
  std::erase_if(spared_, [&](const Traits& traits) {
    return traits.ops != ops_ || all_hold(conditions, traits);
  });
  choose_conditions();
}

bool Trigger::admit(const Traits& traits) {
  if (showing_.empty() || !std::ranges::includes(traits.ops, ops_)) return false;
  showing_.push_back(traits);
  const bool consistent = tells_apart(showing_, spared_);
  if (!consistent) showing_.pop_back();
  if (consistent) choose_conditions();
  return consistent;
}

bool Trigger::absorb(const Trigger& other) {
  if (showing_.empty() || ops_ != other.ops_) return false;
  Trigger both = *this;
  append(both.showing_, other.showing_);
  append(both.spared_, other.spared_);
  if (!tells_apart(both.showing_, both.spared_)) return false;
  *this = std::move(both);
  choose_conditions();
  return true;
}

bool Trigger::matches(const Traits& traits) const {
  return std::ranges::includes(traits.ops, ops_) && all_hold(conditions_, traits);
}

Strings Trigger::texts() const {
  const bool several_ops = !ops_.empty() && *ops_.begin() != *ops_.rbegin();
  Strings texts;
  for (const Condition& condition : conditions_) {
    const bool names_op = several_ops && !condition.trait.op.empty();
    texts.push_back(condition.text() + (names_op ? " in " + condition.trait.op : ""));
  }
  return texts;
}

// Greedily, the fewest conditions that rule out every spared case.
void Trigger::choose_conditions() {
  const Conditions candidates = common_conditions(showing_);
  std::vector<const Traits*> left;
  for (const Traits& traits : spared_) left.push_back(&traits);
  std::vector<size_t> chosen;
  while (!left.empty()) {
    Ints ruled_out;
    for (const Condition& candidate : candidates) {
      ruled_out.push_back(std::ranges::count_if(
          left, [&](const Traits* traits) { return !candidate.holds(*traits); }));
    }
    const size_t best = std::ranges::max_element(ruled_out) - ruled_out.begin();
    std::erase_if(left, [&](const Traits* traits) { return !candidates[best].holds(*traits); });
    chosen.push_back(best);
  }
  std::ranges::sort(chosen);
  conditions_.clear();
  for (const size_t index : chosen) conditions_.push_back(candidates[index]);
  // A later choice may have made an earlier one needless.
  for (size_t i = conditions_.size(); i-- > 0;) {
    Conditions fewer = conditions_;
    fewer.erase(fewer.begin() + static_cast<int64_t>(i));
    if (std::ranges::none_of(spared_,
                             [&](const Traits& traits) { return all_hold(fewer, traits); }))
      conditions_ = fewer;
  }
}

}  // namespace opdiff

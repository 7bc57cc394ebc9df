#include "harness/diagnose/trigger.h"

#include <algorithm>
#include <functional>

#include "harness/diagnose/wording.h"
#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

constexpr size_t kAdmittedTogether = 4;
// Fewer random cases than this share many traits by chance, so their condition is not reported.
constexpr int64_t kRandomCasesAsEvidence = 6;
// Without a limit, a long campaign's memory would grow with each diagnosis.
constexpr size_t kMostCasesKept = 256;

}  // namespace

Trigger::Trigger(Spec shrunk, Traits traits, std::vector<Traits> passing)
    : shrunk_(std::move(shrunk)),
      ops_(traits.ops),
      showing_{std::move(traits)},
      passing_(std::move(passing)) {
  // A passing case is of no use if it has other operators, since those are matched separately. Nor
  // is one that no trait tells apart, which happens when a fault depends on the values.
  const Conditions conditions = common_conditions(showing_);
  std::erase_if(passing_, [&](const Traits& other) {
    return other.ops != ops_ || all_hold(conditions, other);
  });
  choose_conditions();
}

void Trigger::admit(std::vector<Traits> cases) {
  std::erase_if(cases,
                [&](const Traits& traits) { return !std::ranges::includes(traits.ops, ops_); });
  // "Not a multiple of 8" needs three sizes as evidence, so cases are added in groups.
  for (size_t first = 0; first < cases.size();) {
    size_t count = std::min(cases.size() - first, kAdmittedTogether);
    for (; count > 0; --count) {
      std::vector<Traits> wider = showing_;
      wider.insert(wider.end(), &cases[first], &cases[first] + count);
      if (!rule_out(common_conditions(wider), passing_)) continue;
      showing_ = std::move(wider);
      break;
    }
    first += std::max<size_t>(count, 1);
  }
  choose_conditions();
}

bool Trigger::absorb(const Trigger& other) {
  if (ops_ != other.ops_ || narrowing_) return false;
  if (showing_.size() + passing_.size() > kMostCasesKept) return matches_case_of(other);
  Trigger both = *this;
  append(both.showing_, other.showing_);
  append(both.passing_, other.passing_);
  if (!rule_out(common_conditions(both.showing_), both.passing_)) return false;
  *this = std::move(both);
  choose_conditions();
  return true;
}

void Trigger::add_passing_case(const Traits& traits) {
  if (traits.ops != ops_ || !all_hold(conditions_, traits)) return;
  if (!narrowing_) {
    narrowing_ = common_conditions({showing_.front()});
    // The condition that holds for the most failing cases is the likeliest to be the real one.
    std::ranges::stable_sort(*narrowing_, {}, [&](const Condition& condition) {
      const auto misses = std::ranges::count_if(
          showing_, [&](const Traits& shown) { return !condition.holds(shown); });
      return std::pair(misses, condition.trait.op.empty());
    });
  }
  ++passing_random_cases_;
  std::erase_if(*narrowing_, [&](const Condition& condition) { return condition.holds(traits); });
}

bool Trigger::matches(const Traits& traits) const {
  return std::ranges::includes(traits.ops, ops_) && all_hold(conditions_, traits) &&
         (!narrowing_ || narrowing_->empty() || narrowing_->front().holds(traits));
}

bool Trigger::subsumes(const Trigger& other) const {
  if (matches_case_of(other)) return true;
  const auto essentials = [](const Trigger& trigger) {
    std::set<Condition> all;
    for (const Condition& condition : trigger.conditions_) {
      if (condition.only_affects_visibility()) continue;
      Condition general = condition.in_any_stage();
      // Shrinking may stop short of a threshold, so only the size that has one is compared.
      if (general.test == Condition::Test::kAtLeast) general.number = 0;
      all.insert(std::move(general));
    }
    return all;
  };
  const std::set<Condition> own = essentials(*this);
  const std::set<Condition> theirs = essentials(other);
  return !narrowing_ && ops_.size() <= other.ops_.size() &&
         (ops_.size() == 1 || std::ranges::includes(other.ops_, ops_)) &&
         own.empty() == theirs.empty() && std::ranges::includes(theirs, own);
}

bool Trigger::shares_a_condition_with(const Trigger& other) const {
  return std::ranges::any_of(conditions_, [&](const Condition& condition) {
    return std::ranges::find(other.conditions_, condition.in_any_stage(),
                             &Condition::in_any_stage) != other.conditions_.end();
  });
}

TriggerSummary Trigger::summary() const {
  const bool is_narrowed =
      narrowing_ && !narrowing_->empty() && passing_random_cases_ >= kRandomCasesAsEvidence;
  TriggerSummary summary{
      conditions_, {}, showing_.front().deprecated_operator, narrowing_ && !is_narrowed};
  if (is_narrowed) summary.conditions.push_back(narrowing_->front());
  std::erase_if(summary.conditions, std::mem_fn(&Condition::is_prerequisite));
  if (*ops_.begin() == *ops_.rbegin()) {
    for (Condition& condition : summary.conditions) condition = condition.in_any_stage();
  }
  if (shrunk_.stages.size() > 1) {
    for (const Stage& stage : shrunk_.stages) summary.pattern.push_back(stage.op);
  }
  return summary;
}

std::string Trigger::text() const { return text_of(summary()); }

}  // namespace opdiff

#include "harness/diagnose/trigger.h"

#include <algorithm>
#include <functional>

#include "fuzz/case/line.h"
#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

constexpr size_t kAdmittedTogether = 4;
// Fewer cases than this share many traits by chance.
constexpr int64_t kRandomCasesAsEvidence = 6;

// Or a long campaign's memory would grow with each diagnosis.
constexpr size_t kMostCasesKept = 256;

bool tells_apart(const std::vector<Traits>& showing, const std::vector<Traits>& passing) {
  const Conditions conditions = common_conditions(showing);
  return std::ranges::none_of(passing,
                              [&](const Traits& traits) { return all_hold(conditions, traits); });
}

std::vector<Traits> traits_of_lines(std::span<const std::string> lines) {
  std::vector<Traits> all;
  for (const std::string& line : lines) {
    const Spec spec = parse_line(line);
    all.push_back(traits_of(spec, build(spec)));
  }
  return all;
}

std::string name_of(const Condition& condition) {
  return condition.trait.op + ": " + condition.text();
}

}  // namespace

Trigger::Trigger(const Evidence& evidence)
    : Trigger(parse_line(evidence.showing.at(0)),
              traits_of_lines(std::span(evidence.showing).first(1))[0],
              traits_of_lines(evidence.passing)) {
  // A later release may see other traits in the same cases.
  std::vector<Traits> all = traits_of_lines(evidence.showing);
  if (tells_apart(all, passing_)) showing_ = std::exchange(all, {});
  admit(std::move(all));
  passing_random_cases_ = evidence.passing_random_cases;
  if (passing_random_cases_ == 0) return;
  const Conditions candidates = common_conditions({showing_.front()});
  narrowing_.emplace();
  for (const std::string& name : evidence.narrowing) {
    std::ranges::copy_if(candidates, std::back_inserter(*narrowing_),
                         [&](const Condition& condition) { return name_of(condition) == name; });
  }
}

Trigger::Evidence Trigger::evidence() const {
  Evidence evidence{{}, {}, {}, passing_random_cases_};
  for (const Traits& traits : showing_) evidence.showing.push_back(traits.line);
  for (const Traits& traits : passing_) evidence.passing.push_back(traits.line);
  for (const Condition& condition : narrowing_.value_or(Conditions{}))
    evidence.narrowing.push_back(name_of(condition));
  return evidence;
}

Trigger::Trigger(Spec shrunk, Traits traits, std::vector<Traits> passing)
    : shrunk_(std::move(shrunk)),
      ops_(traits.ops),
      showing_{std::move(traits)},
      passing_(std::move(passing)) {
  // The operators are a condition of their own. And a fault that depends on the values can spare
  // a case that no trait tells apart.
  const Conditions conditions = common_conditions(showing_);
  std::erase_if(passing_, [&](const Traits& other) {
    return other.ops != ops_ || all_hold(conditions, other);
  });
  choose_conditions();
}

void Trigger::admit(std::vector<Traits> cases) {
  std::erase_if(cases,
                [&](const Traits& traits) { return !std::ranges::includes(traits.ops, ops_); });
  // A remainder shows only in several sizes at once, so a case may need the next ones to get in.
  for (size_t first = 0; first < cases.size();) {
    size_t count = std::min(cases.size() - first, kAdmittedTogether);
    for (; count > 0; --count) {
      std::vector<Traits> wider = showing_;
      wider.insert(wider.end(), &cases[first], &cases[first] + count);
      if (!tells_apart(wider, passing_)) continue;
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
  if (!tells_apart(both.showing_, both.passing_)) return false;
  *this = std::move(both);
  choose_conditions();
  return true;
}

void Trigger::add_passing_case(const Traits& traits) {
  if (traits.ops != ops_ || !all_hold(conditions_, traits)) return;
  if (!narrowing_) {
    narrowing_ = common_conditions({showing_.front()});
    // The one that fits the most cases of the fault is the likeliest to be real.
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

bool Trigger::takes_in(const Trigger& other) const {
  if (matches_case_of(other)) return true;
  const auto substance = [](const Trigger& trigger) {
    std::set<std::string> all;
    for (const Condition& condition : trigger.conditions_) {
      // Shrinking may stop short of a threshold, so only its subject counts.
      if (!condition.only_affects_visibility())
        all.insert(condition.kind == Condition::Kind::kAtLeast ? condition.trait.name
                                                               : condition.text());
    }
    return all;
  };
  const std::set<std::string> own = substance(*this);
  const std::set<std::string> theirs = substance(other);
  return !narrowing_ && ops_.size() <= other.ops_.size() &&
         (ops_.size() == 1 || std::ranges::includes(other.ops_, ops_)) &&
         own.empty() == theirs.empty() && std::ranges::includes(theirs, own);
}

bool Trigger::shares_a_condition_with(const Trigger& other) const {
  return std::ranges::any_of(conditions_, [&](const Condition& condition) {
    return std::ranges::find(other.conditions_, condition.text(), &Condition::text) !=
           other.conditions_.end();
  });
}

std::string Trigger::text() const {
  const bool several_ops = *ops_.begin() != *ops_.rbegin();
  Conditions conditions = conditions_;
  const bool narrowed =
      narrowing_ && !narrowing_->empty() && passing_random_cases_ >= kRandomCasesAsEvidence;
  if (narrowed) conditions.push_back(narrowing_->front());
  // Without these, hardly any fault could be seen: they say nothing about this one.
  std::erase_if(conditions, std::mem_fn(&Condition::is_prerequisite));
  Strings texts;
  for (const Condition& condition : conditions) {
    const bool names_op = several_ops && !condition.trait.op.empty();
    texts.push_back(condition.text() + (names_op ? " in " + condition.trait.op : ""));
  }
  Strings ops;
  for (const Stage& stage : shrunk_.stages) ops.push_back(stage.op);
  Strings parts;
  if (narrowing_ && !narrowed) parts.emplace_back("in some cases");
  if (const std::string& name = showing_.front().deprecated_operator; !name.empty())
    parts.push_back("in " + name);
  if (ops.size() > 1) parts.push_back("in the graph pattern " + join(ops, " then "));
  if (!texts.empty()) parts.push_back("when " + join(texts, " and "));
  return join(parts, " ");
}

// Greedily, the fewest conditions that rule out every spared case.
void Trigger::choose_conditions() {
  const Conditions candidates = common_conditions(showing_);
  std::vector<const Traits*> left;
  for (const Traits& traits : passing_) left.push_back(&traits);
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
    if (std::ranges::none_of(passing_,
                             [&](const Traits& traits) { return all_hold(fewer, traits); }))
      conditions_ = fewer;
  }
}

}  // namespace opdiff

// Turns a trigger into what a store keeps of it, and back.

#include "fuzz/case/line.h"
#include "harness/diagnose/trigger.h"
#include "harness/diagnose/wording.h"

namespace opdiff {
namespace {

std::vector<Traits> traits_of_lines(std::span<const std::string> lines) {
  std::vector<Traits> all;
  for (const std::string& line : lines) {
    const Spec spec = parse_line(line);
    all.push_back(traits_of(spec, build(spec)));
  }
  return all;
}

std::string stored_name(const Condition& condition) {
  return condition.trait.op + ": " + text_of(condition);
}

}  // namespace

Trigger::Trigger(const Evidence& evidence)
    : Trigger(parse_line(evidence.showing.at(0)),
              traits_of_lines(std::span(evidence.showing).first(1))[0],
              traits_of_lines(evidence.passing)) {
  std::vector<Traits> all = traits_of_lines(evidence.showing);
  // This release may see other traits in the stored cases, so they may no longer fit together.
  if (rule_out(common_conditions(all), passing_)) showing_ = std::exchange(all, {});
  admit(std::move(all));
  passing_random_cases_ = evidence.passing_random_cases;
  if (passing_random_cases_ == 0) return;
  const Conditions candidates = common_conditions({showing_.front()});
  narrowing_.emplace();
  for (const std::string& name : evidence.narrowing) {
    std::ranges::copy_if(
        candidates, std::back_inserter(*narrowing_),
        [&](const Condition& condition) { return stored_name(condition) == name; });
  }
}

Trigger::Evidence Trigger::evidence() const {
  Evidence evidence{{}, {}, {}, passing_random_cases_};
  for (const Traits& traits : showing_) evidence.showing.push_back(traits.line);
  for (const Traits& traits : passing_) evidence.passing.push_back(traits.line);
  for (const Condition& condition : narrowing_.value_or(Conditions{}))
    evidence.narrowing.push_back(stored_name(condition));
  return evidence;
}

}  // namespace opdiff

#include "harness/judge/pass_rule.h"

#include "reference_ops/core/collections.h"
#include "reference_ops/core/text.h"

namespace opdiff {

std::set<Outcome> failing_outcomes(const Strings& fail_on, const std::vector<Outcome>& usual) {
  if (fail_on.empty()) return {usual.begin(), usual.end()};
  std::set<Outcome> outcomes;
  for (const std::string& name : fail_on) {
    if (name == "none") continue;
    const auto failures = std::span(kOutcomeNames).subspan(1);
    OPDIFF_REQUIRE(contains(failures, name), "--fail-on takes none, {}, but got '{}'",
                   join(failures, ", "), name);
    outcomes.insert(outcome_named(name));
  }
  return outcomes;
}

std::vector<ReasonToFail> reasons_to_fail(const RunTotals& totals,
                                          const std::set<Outcome>& failing) {
  using enum ReasonToFail::Kind;
  std::vector<ReasonToFail> reasons;
  for (const Outcome outcome : failing) {
    if (totals.new_findings.contains(outcome)) {
      reasons.push_back({kNewFindings, outcome, totals.new_findings.at(outcome)});
    } else if (totals.without_finding.contains(outcome)) {
      reasons.push_back({kCasesWithoutFinding, outcome});
    }
  }
  if (totals.lost_cases > 0 && !failing.empty())
    reasons.push_back({.kind = kLostCases, .count = totals.lost_cases});
  for (const std::string& family : totals.unjudged)
    reasons.push_back({.kind = kNothingJudged, .family = family});
  return reasons;
}

}  // namespace opdiff

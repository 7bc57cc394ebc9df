#pragma once

#include "harness/diagnose/diagnose.h"
#include "harness/judge/test_support.h"

// For the unit tests of diagnoses and findings.
namespace opdiff::testing {

inline Finding diagnosed(FaultyTarget& target, const std::string& line,
                         const FindingSet& known = {}) {
  CachedRunner runner(target.session());
  const Trial failed = target.judged(line);
  OPDIFF_REQUIRE(failed.failed(), "the case '{}' does not fail", line);
  return diagnose(failed, known, runner);
}

inline Finding diagnosed(const NodeFault& fault, const std::string& line) {
  FaultyTarget target(fault);
  return diagnosed(target, line);
}

// The headline, with the conditions of the finding's own case.
inline std::string summary_of(const Finding& finding) {
  return trimmed(finding.headline + " " + finding.triggers.at(0).text());
}

inline Strings cause_ids(const Explanation& explanation) {
  Strings ids;
  for (const FaultHypothesis* hypothesis : explanation) ids.push_back(hypothesis->cause.id);
  return ids;
}

inline const FaultHypothesis& hypothesis_named(std::string_view id) {
  for (const FaultHypothesis& hypothesis : all_hypotheses()) {
    if (hypothesis.cause.id == id) return hypothesis;
  }
  fail("there is no hypothesis '{}'", id);
}

}  // namespace opdiff::testing

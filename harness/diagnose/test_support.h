#pragma once

#include "harness/diagnose/diagnose.h"
#include "harness/judge/test_support.h"
#include "harness/report/cause_line.h"

// For the unit tests of diagnoses and findings.
namespace opdiff::testing {

inline Diagnoses all_diagnoses(FaultyTarget& target, const std::string& line) {
  CachedRunner runner(target.session());
  const Trial failed = target.judged(line);
  OPDIFF_REQUIRE(failed.failed(), "the case '{}' does not fail", line);
  return diagnose(failed, verdict_of(failed, runner), runner);
}

inline Finding diagnosed(FaultyTarget& target, const std::string& line) {
  return Finding(*all_diagnoses(target, line).back());
}

inline Finding diagnosed(const NodeFault& fault, const std::string& line) {
  FaultyTarget target(fault);
  return diagnosed(target, line);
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

#pragma once

#include <set>

#include "fuzz/case/outcome.h"
#include "reference_ops/core/graph.h"

// The one rule by which a campaign, a list of cases, a model or a comparison passes or fails.
namespace opdiff {

// The outcomes that fail a run unless the user names others. Generated and golden cases may use
// features that a backend does not claim, so only faults count there. A case or model of the user's
// own must also run, and on the device that was asked for.
inline const std::vector<Outcome> kFailingOfAnyCase{Outcome::kMismatch, Outcome::kImprecise,
                                                    Outcome::kCrash, Outcome::kTimeout};
inline const std::vector<Outcome> kFailingOfOwnCase{Outcome::kMismatch, Outcome::kImprecise,
                                                    Outcome::kCrash,    Outcome::kTimeout,
                                                    Outcome::kRefused,  Outcome::kFallback};

// Parses the names given to --fail-on, or returns `usual` if there are none.
std::set<Outcome> failing_outcomes(const Strings& fail_on, const std::vector<Outcome>& usual);

// All that the rule needs to know of a run on one target.
struct RunTotals {
  std::map<Outcome, int64_t> new_findings{};  // those that are not in the baseline
  std::set<Outcome> without_finding{};        // outcomes of cases that no finding accounts for
  // The families that were asked for, but of which nothing was judged. An empty name stands for the
  // whole run.
  Strings unjudged{};
  int64_t lost_cases = 0;  // they worked in the baseline, or in the old run
};

struct ReasonToFail {
  enum class Kind { kNewFindings, kCasesWithoutFinding, kNothingJudged, kLostCases };

  Kind kind;
  Outcome outcome = Outcome::kInconclusive;
  int64_t count = 0;  // of findings or of cases
  std::string family{};
};

// A run passes if this is empty. It fails on a failing outcome that is not known to the baseline,
// and on a loss unless no outcome is failing. It always fails if it has judged nothing.
std::vector<ReasonToFail> reasons_to_fail(const RunTotals& totals,
                                          const std::set<Outcome>& failing);

}  // namespace opdiff

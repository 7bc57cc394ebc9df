#pragma once

#include <shared_mutex>

#include "harness/campaign/campaign.h"
#include "harness/campaign/time_limit.h"
#include "harness/diagnose/case_verdict.h"

namespace opdiff {

// The diagnoses at one moment of a campaign, for a worker to use without the lock.
using KnownDiagnoses = std::shared_ptr<const Diagnoses>;

// A judged case of a campaign.
struct CaseResult {
  Trial trial;
  int64_t number;
  CaseVerdict verdict{Outcome::kInconclusive};
  std::optional<size_t> explained_by{};  // a place in the log
  KnownDiagnoses compared_with{};        // the diagnoses among which that was looked for
  std::optional<Failure> stray_crash{};  // it happened once, and not again in a new process
  bool replaced = false;                 // a known trigger was removed from it before it ran
  int64_t extra_runs = 0;
  Coverage::Use use{};
};

// Runs cases, and gives each its verdict. Workers share one.
class CaseRunner {
 public:
  CaseRunner(const Plan& plan, CampaignClock& clock, Coverage& coverage)
      : plan_(plan), clock_(clock), coverage_(coverage) {}

  // Runs the cases, in one model if the plan packs them. It leaves out those that an interrupt kept
  // from their verdict.
  std::vector<CaseResult> run(const Ints& numbers, const KnownDiagnoses& known, Target& target);
  void add_coverage(const CaseResult& result);

 private:
  // The first runs of the first few cases, where making them together is faster.
  std::vector<EarlierRun> run_together(const std::vector<CaseResult>& cases, const Diagnoses& known,
                                       Target& target) const;
  bool judge(CaseResult& result, const KnownDiagnoses& known, Target& target,
             std::optional<EarlierRun> earlier);
  void avoid_known_triggers(CaseResult& result, const Diagnoses& known) const;

  const Plan& plan_;
  CampaignClock& clock_;
  Coverage& coverage_;
  std::shared_mutex coverage_mutex_;
};

}  // namespace opdiff

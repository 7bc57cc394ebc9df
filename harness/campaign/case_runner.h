#pragma once

#include "harness/campaign/pack.h"
#include "harness/campaign/results.h"
#include "harness/judge/target_session.h"

namespace opdiff {

// A trial in a campaign. A case that fails by a known cause may hide another fault, so it gets a
// follow-up: the same case without that trigger. This has the same number, but is not counted.
struct CaseResult {
  Trial trial;
  int64_t number;
  bool counted = true;
  std::optional<size_t> finding{};  // the one that accounts for it
  bool audit = false;               // it seems to have a known cause, and is diagnosed to make sure
  bool replaced = false;            // a known trigger was removed from it before it ran
  Coverage::Use use{};
  bool was_diagnosed = false;
};

// Runs cases, and matches their failures with the findings so far. It changes nothing, so workers
// can share one.
struct CaseRunner {
  const Results& known;
  const AccuracyPolicy& policy;
  Seconds timeout;
  bool follows_up;
  std::set<Outcome> avoided;  // a known trigger of these is taken out of a case before it runs
  std::function<void(Trial&, const TargetSession&)> judge_further{};  // as in Plan

  // Runs the cases in one model, and returns them with their follow-ups.
  [[nodiscard]] std::vector<CaseResult> run_cases(std::vector<CaseResult> cases,
                                                  Target& target) const;

 private:
  void run(CaseResult& case_result, Target& target, std::optional<EarlierRun> earlier = {}) const;
  void follow_up(std::vector<CaseResult>& all, Target& target) const;
  [[nodiscard]] std::optional<Trial> without_trigger(const Trial& trial, const Finding& finding,
                                                     int64_t number) const;
  [[nodiscard]] bool is_avoided(size_t finding) const;
  void avoid_known_triggers(CaseResult& case_result) const;
};

}  // namespace opdiff

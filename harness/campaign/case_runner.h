#pragma once

#include "harness/campaign/pack.h"
#include "harness/campaign/results.h"

namespace opdiff {

// A trial in a campaign. A follow-up has its case's number, but is not counted.
struct CaseResult {
  Trial trial;
  int64_t number;
  bool counted = true;
  std::optional<size_t> finding{};  // the one that accounts for it
  bool audit = false;               // it seems to have a known cause, and is diagnosed to make sure
  bool replaced = false;
  Coverage::Use use{};
  bool was_diagnosed = false;
};

// Runs one case against what is known so far. It changes nothing, so lanes can share one.
struct CaseRunner {
  const Results& known;
  const AccuracyPolicy& policy;
  Seconds timeout;
  bool follows_up;
  std::set<Outcome> avoided;  // a known trigger of these is taken out of a case before it runs

  // The cases, with their follow-ups. Several cases run in one model.
  [[nodiscard]] std::vector<CaseResult> run_case(std::vector<CaseResult> cases,
                                                 Target& target) const;

 private:
  void run(CaseResult& case_result, Target& target, std::optional<PackedResult> packed = {}) const;
  void follow_up(std::vector<CaseResult>& all, Target& target) const;
  [[nodiscard]] std::optional<Trial> without_trigger(const Trial& trial, const Finding& finding,
                                                     int64_t number) const;
  [[nodiscard]] bool is_avoided(size_t finding) const;
  void avoid_known_triggers(CaseResult& case_result) const;
};

}  // namespace opdiff

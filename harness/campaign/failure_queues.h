#pragma once

#include "harness/campaign/campaign.h"
#include "harness/campaign/case_runner.h"
#include "harness/campaign/time_limit.h"

namespace opdiff {

// The failed cases of a campaign that wait for a diagnosis. Failures that may share a cause share a
// queue. Each queue has its own budget of runs, so that a common fault cannot use up the time of a
// rare one. Every case that leaves a queue is counted in the results.
class FailureQueues {
 public:
  FailureQueues(const Plan& plan, WorkerPool& workers, const Listener& listener,
                CampaignClock& clock, Results& results)
      : plan_(plan), workers_(workers), listener_(listener), clock_(clock), results_(results) {}

  void add(CaseResult failed);
  // Diagnoses the smallest failure of each of several queues, side by side. Returns false if no
  // queue had both a failure and the budget for it. Budgets grow with `cases_started`.
  bool diagnose_next(int64_t cases_started);
  // Counts the cases that still wait, without diagnosing them.
  void count_the_rest();
  // Whether a new finding has one of the outcomes at which the plan stops.
  [[nodiscard]] bool should_stop() const { return should_stop_; }

 private:
  struct Group {
    Outcome outcome;
    std::string family;
    std::string signature;

    static Group of(const Trial& trial);
    friend auto operator<=>(const Group&, const Group&) = default;
  };
  struct Queue {
    std::multimap<int64_t, CaseResult> waiting;  // by size, since the smallest shrinks fastest
    int64_t runs_spent = 0;
  };

  Queue& enqueue(CaseResult failed);
  [[nodiscard]] bool lacks_a_finding(const Group& group) const;
  [[nodiscard]] bool may_diagnose(const Group& group, const Queue& queue,
                                  int64_t cases_started) const;
  // Takes in the diagnosis of the queue's first case.
  void learn(Queue& queue, Finding diagnosis);
  // Whether a known finding accounts for the case. If so, it becomes the case's finding.
  bool recognise(CaseResult& case_result) const;
  void count_overflow();

  const Plan& plan_;
  WorkerPool& workers_;
  const Listener& listener_;
  CampaignClock& clock_;
  Results& results_;
  std::map<Group, Queue> queues_;
  std::vector<CaseResult> overflow_;  // the cases for which a full queue had no room
  bool should_stop_ = false;
};

}  // namespace opdiff

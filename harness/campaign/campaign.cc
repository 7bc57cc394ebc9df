#include "harness/campaign/campaign.h"

#include <algorithm>
#include <atomic>

#include "harness/campaign/counting.h"
#include "harness/campaign/failure_queues.h"
#include "targets/platform/interrupt.h"

namespace opdiff {
namespace {

constexpr int64_t kFirstRound = 16;
constexpr int64_t kLargestRound = 256;

// The result of a run that the end of the campaign cut short. It is no hang, since the backend did
// not get the whole timeout.
Execution unanswered(const Case& test) {
  return Execution::limited(test, "--time ran out before the backend answered");
}

// Runs the cases in rounds, and has the failures of each round diagnosed before the next.
class Campaign {
 public:
  Campaign(const Plan& plan, WorkerPool& workers, const Listener& listener, Results earlier)
      : plan_(plan),
        workers_(workers),
        listener_(listener),
        clock_(plan.time, earlier.elapsed, plan.is_slow),
        resumed_at_(earlier.counts().total()),
        started_(resumed_at_),
        results_(std::move(earlier)),
        failures_(plan, workers, listener, clock_, results_) {}

  Results run() {
    for (int64_t round = kFirstRound; !is_over(); round = std::min(2 * round, kLargestRound)) {
      run_round(std::min(round, plan_.cases.value_or(INT64_MAX) - started_));
      for (bool has_more = true; has_more; report_progress())
        has_more = failures_.diagnose_next(started_);
    }
    failures_.count_the_rest();
    results_.elapsed = clock_.elapsed();
    return std::move(results_);
  }

 private:
  [[nodiscard]] bool has_no_time() const { return interrupted() || Clock::now() > clock_.end; }
  [[nodiscard]] bool is_over() const {
    return failures_.should_stop() || has_no_time() || started_ >= plan_.cases.value_or(INT64_MAX);
  }

  // A resumed campaign first runs the earlier cases that were not counted.
  [[nodiscard]] int64_t number_of_case(int64_t turn) const {
    const Ints& gaps = results_.gaps;
    return turn - resumed_at_ < std::ssize(gaps) ? gaps[turn - resumed_at_] : turn;
  }

  void run_round(int64_t count) {
    CaseRunner case_runner{results_,        plan_.policy, plan_.timeout,
                           plan_.generated, {},           plan_.judge_further};
    if (plan_.generated) case_runner.avoided.insert(Outcome::kTimeout);
    if (plan_.time) case_runner.avoided.insert(Outcome::kCrash);
    if (plan_.is_slow) case_runner.avoided.insert({Outcome::kRefused, Outcome::kFallback});
    std::vector<std::vector<CaseResult>> slots(count);
    // Each hang costs the whole timeout. So the round ends at the first one, and the next round
    // can avoid its trigger.
    std::atomic<int64_t> first_hang = count;
    const int64_t pack = plan_.generated ? plan_.pack : 1;
    workers_.for_each((count + pack - 1) / pack, [&](size_t slot, Target& target) {
      const auto i = static_cast<int64_t>(slot) * pack;
      if (has_no_time() || i > first_hang) return;
      std::vector<CaseResult> cases;
      for (int64_t turn = started_ + i; turn < started_ + std::min(i + pack, count); ++turn)
        cases.push_back({plan_.case_numbered(number_of_case(turn)), number_of_case(turn)});
      TimeLimitedTarget limited(target, clock_.limit, unanswered);
      slots[i] = case_runner.run_cases(std::move(cases), limited);
      const auto hung = [](const CaseResult& each) {
        return each.trial.outcome == Outcome::kTimeout;
      };
      if (!plan_.generated || std::ranges::none_of(slots[i], hung)) return;
      for (int64_t known = first_hang; i < known && !first_hang.compare_exchange_weak(known, i);) {
      }
    });
    slots.resize(std::min(count, first_hang + pack));
    started_ += std::ssize(slots);
    for (std::vector<CaseResult>& slot : slots) {
      for (CaseResult& case_result : slot) take(std::move(case_result));
    }
    report_progress();
  }

  void take(CaseResult case_result) {
    results_.coverage.add(case_result.use);
    if (!case_result.trial.execution.failure)
      results_.known_findings.learn_from_completed(case_result.trial);
    results_.extra_runs += case_result.counted ? 0 : 1;
    results_.replaced += case_result.counted && case_result.replaced ? 1 : 0;
    if (!case_result.trial.failed() || (case_result.finding && !case_result.audit))
      return count_case(case_result, plan_, results_);
    failures_.add(std::move(case_result));
  }

  void report_progress() {
    results_.elapsed = clock_.elapsed();
    listener_.on_progress(results_);
  }

  const Plan& plan_;
  WorkerPool& workers_;
  const Listener& listener_;
  CampaignClock clock_;
  int64_t resumed_at_;
  int64_t started_;
  Results results_;
  FailureQueues failures_;
};

}  // namespace

Results run_campaign(const Plan& plan, WorkerPool& workers, const Listener& listener,
                     Results earlier) {
  return Campaign(plan, workers, listener, std::move(earlier)).run();
}

}  // namespace opdiff

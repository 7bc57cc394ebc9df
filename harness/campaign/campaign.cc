#include "harness/campaign/campaign.h"

#include <condition_variable>
#include <future>

#include "harness/campaign/failure_queue.h"
#include "harness/diagnose/diagnose.h"
#include "harness/findings/grouping.h"

namespace opdiff {
namespace {

constexpr std::chrono::milliseconds kBetweenReports{25};
// Cases wait in memory for a slow one before them, or for its diagnosis.
constexpr size_t kMostCasesWaiting = 1024;
// A backend and opdiff push each other's code out of the processor's caches, so each does a batch
// of cases in its turn. A batch is kept short enough that it delays no finding and no deadline.
constexpr int64_t kLargestBatch = 32;
constexpr Seconds kLongestBatch{0.15};

// Each worker takes a failure to look into if one is due, and otherwise the next cases. Results are
// taken in under one lock, and in the order of the cases.
class Campaign {
 public:
  Campaign(const Plan& plan, WorkerPool& workers, const Listener& listener, Results earlier)
      : plan_(plan),
        workers_(workers),
        listener_(listener),
        clock_(plan.time, earlier.elapsed, plan.is_slow),
        resumed_at_(earlier.counts().total()),
        started_(resumed_at_),
        taken_in_(resumed_at_),
        results_(std::move(earlier)),
        case_runner_(plan, clock_, results_.coverage),
        failures_(plan, clock_, results_) {}

  Results run() {
    report();
    std::future<void> working = std::async(std::launch::async, [&] {
      workers_.for_each(workers_.size(), [&](size_t /*worker*/, Target& target) {
        abandoning_on_error([&] { work(target); });
      });
    });
    abandoning_on_error([&] {
      while (working.wait_for(kBetweenReports) != std::future_status::ready) report();
    });
    working.get();
    report();
    results_.group(plan_.policy);
    for (Finding& finding : results_.findings) finding.is_generated = plan_.generated;
    return std::move(results_);
  }

 private:
  void abandoning_on_error(const std::function<void()>& action) {
    try {
      action();
    } catch (...) {
      is_abandoned_ = true;
      throw;
    }
  }

  [[nodiscard]] bool has_more_cases() const {
    return !failures_.should_stop() && !interrupted() && Clock::now() <= clock_.end &&
           started_ < plan_.cases.value_or(INT64_MAX);
  }

  void work(Target& target) {
    std::unique_lock lock(mutex_);
    while (!is_abandoned_) {
      const bool has_cases = has_more_cases();
      const size_t waiting = static_cast<size_t>(started_ - taken_in_) +
                             (plan_.is_repeatable() ? failures_.size() : 0);
      if (FailureQueue::Task* task = failures_.next_task(has_cases)) {
        lock.unlock();
        failures_.investigate(*task, target);
        lock.lock();
        failures_.finish(*task);
      } else if (has_cases && waiting < kMostCasesWaiting) {
        run_next_cases(target, lock);
      } else if (!has_cases && taken_in_ == started_ && failures_.size() == 0) {
        break;
      } else {
        changed_.wait_for(lock, kBetweenReports);
        continue;
      }
      changed_.notify_all();
    }
  }

  // A resumed campaign first runs the earlier cases that were not counted.
  [[nodiscard]] int64_t number_of_case(int64_t turn) const {
    const Ints& gaps = results_.gaps;
    return turn - resumed_at_ < std::ssize(gaps) ? gaps[turn - resumed_at_] : turn;
  }

  void run_next_cases(Target& target, std::unique_lock<std::mutex>& lock) {
    const int64_t first = started_;
    started_ += std::min(!plan_.generated ? 1
                         : plan_.pack > 1 ? plan_.pack
                                          : batch_size_,
                         plan_.cases.value_or(INT64_MAX) - first);
    Ints numbers;
    for (int64_t turn = first; turn < started_; ++turn) numbers.push_back(number_of_case(turn));
    const KnownDiagnoses known = failures_.known();
    lock.unlock();
    const Clock::time_point start = Clock::now();
    std::vector<CaseResult> cases = case_runner_.run(numbers, known, target);
    lock.lock();
    const Seconds taken = Clock::now() - start;
    failures_.note_time_on_cases(taken);
    batch_size_ =
        std::clamp<int64_t>(batch_size_ + (taken < kLongestBatch ? 1 : -1), 1, kLargestBatch);
    finished_.emplace(first, Batch{std::ssize(numbers), std::move(cases)});
    while (!finished_.empty() && finished_.begin()->first == taken_in_) {
      Batch batch = std::move(finished_.extract(finished_.begin()).mapped());
      taken_in_ += batch.turns;
      for (CaseResult& each : batch.cases) {
        case_runner_.add_coverage(each);
        failures_.take(std::move(each));
      }
    }
  }

  void report() {
    const std::scoped_lock lock(mutex_);
    results_.elapsed = clock_.elapsed();
    for (const size_t place : failures_.take_new_causes()) {
      results_.findings.push_back(finding_of(results_.log, place));
      results_.findings.back().is_generated = plan_.generated;
      listener_.on_finding(results_);
    }
    listener_.on_progress(results_);
  }

  struct Batch {
    int64_t turns;
    std::vector<CaseResult> cases;  // fewer than the turns if it was interrupted
  };

  const Plan& plan_;
  WorkerPool& workers_;
  const Listener& listener_;
  CampaignClock clock_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::atomic<bool> is_abandoned_ = false;
  int64_t resumed_at_;
  int64_t started_;
  int64_t taken_in_;
  int64_t batch_size_ = 1;
  std::map<int64_t, Batch> finished_;  // by first turn, until all before it have finished too
  Results results_;
  CaseRunner case_runner_;
  FailureQueue failures_;
};

}  // namespace

Results run_campaign(const Plan& plan, WorkerPool& workers, const Listener& listener,
                     Results earlier) {
  return Campaign(plan, workers, listener, std::move(earlier)).run();
}

void finish_diagnoses(Results& results, const Plan& plan, WorkerPool& workers) {
  workers.for_each(results.log.size(), [&](size_t place, Target& target) {
    LogEntry& entry = results.log[place];
    const Trial& cut = entry.diagnosis->trial;
    if (entry.diagnosis->shrunk || !cut.spec) return;
    CachedRunner runner({target, plan.policy, plan.timeout}, Clock::time_point::max(), plan.cache);
    const Trial* trial = runner.attempt(*cut.spec);
    if (!trial || trial->outcome != cut.outcome) return;
    entry.diagnosis = diagnose(*trial, verdict_of(*trial, runner), runner).back();
    entry.sighting.is_known = plan.is_known(*entry.diagnosis);
  });
}

}  // namespace opdiff

#include "harness/campaign/campaign.h"

#include <algorithm>
#include <atomic>

#include "golden/digest.h"
#include "harness/campaign/case_runner.h"
#include "harness/campaign/time_limit.h"
#include "harness/diagnose/diagnose.h"
#include "harness/diagnose/signature.h"
#include "harness/findings/baseline.h"
#include "harness/findings/identity.h"
#include "reference_ops/core/collections.h"
#include "targets/platform/interrupt.h"

namespace opdiff {
namespace {

constexpr int64_t kFirstRound = 16;
constexpr int64_t kLargestRound = 256;
constexpr size_t kLongestQueue = 48;

int64_t size_of(const Trial& trial) {
  int64_t elements = trial.output_elements();
  for (const auto& constant : trial.graph().constants) elements += constant.second.size();
  for (const auto& input : trial.built.test.calls.at(0)) elements += input.second.size();
  return elements;
}

// Failures that may share a cause. Each such group has its own budget, so that a common fault
// cannot use up the time of a rare one.
struct Queue {
  std::multimap<int64_t, CaseResult> waiting;  // by size: the smallest shrinks fastest
  int64_t runs_spent = 0;
  std::optional<Finding> diagnosis{};  // of the first in `waiting`
};
using GroupKey = std::tuple<Outcome, std::string, std::string>;

GroupKey group_of(const Trial& trial) {
  const std::optional<Failure>& failure = trial.execution.failure;
  return {trial.outcome, trial.family(), failure ? signature_of(*failure) : ""};
}

// The case has neither passed nor hung for the whole timeout.
Execution unanswered(const Case& test) {
  return Execution::limited(test, "--time ran out before the backend answered");
}

// A scheduler such as Slurm signals every process of a job, and so the backend's too.
bool was_stopped_with_us(const Trial& trial) {
  const std::optional<Failure>& failure = trial.execution.failure;
  return interrupted() && failure && is_interrupt_ending(failure->message);
}

class Campaign {
 public:
  Campaign(const Plan& plan, WorkerPool& workers, const Listener& listener, Results earlier)
      : plan_(plan),
        workers_(workers),
        listener_(listener),
        start_(after(-earlier.elapsed)),
        resumed_at_(earlier.counts().total()),
        started_(resumed_at_),
        results_(std::move(earlier)) {
    if (!plan.time) return;
    // A diagnosis under way is worth a short wait.
    const Seconds grace = std::clamp(*plan.time / 4, Seconds(3), Seconds(15));
    end_ = start_ + std::chrono::duration_cast<Clock::duration>(*plan.time);
    end_of_diagnosis_ = end_ + std::chrono::duration_cast<Clock::duration>(grace);
    limit_.emplace(end_of_diagnosis_, plan.is_slow);
  }

  Results run() {
    for (int64_t round = kFirstRound; !is_over(); round = std::min(2 * round, kLargestRound)) {
      run_round(std::min(round, plan_.cases.value_or(INT64_MAX) - started_));
      while (diagnose_wave()) {
      }
    }
    count_the_rest();
    results_.elapsed = Clock::now() - start_;
    return std::move(results_);
  }

 private:
  [[nodiscard]] bool has_no_time() const { return interrupted() || Clock::now() > end_; }
  [[nodiscard]] bool is_over() const {
    return stopped_ || has_no_time() || started_ >= plan_.cases.value_or(INT64_MAX);
  }

  [[nodiscard]] int64_t number_of_case(int64_t turn) const {
    const Ints& gaps = results_.gaps;
    return turn - resumed_at_ < std::ssize(gaps) ? gaps[turn - resumed_at_] : turn;
  }

  void run_round(int64_t count) {
    CaseRunner case_runner{results_, plan_.policy, plan_.timeout, plan_.generated, {}};
    if (plan_.generated) case_runner.avoided.insert(Outcome::kTimeout);
    if (plan_.time) case_runner.avoided.insert(Outcome::kCrash);
    if (plan_.is_slow) case_runner.avoided.insert({Outcome::kRefused, Outcome::kFallback});
    std::vector<std::vector<CaseResult>> slots(count);
    // Each hang costs the whole timeout, so the round ends there, to learn from it.
    std::atomic<int64_t> first_hang = count;
    const int64_t pack = plan_.generated ? plan_.pack : 1;
    workers_.for_each((count + pack - 1) / pack, [&](size_t slot, Target& target) {
      const auto i = static_cast<int64_t>(slot) * pack;
      if (has_no_time() || i > first_hang) return;
      std::vector<CaseResult> cases;
      for (int64_t turn = started_ + i; turn < started_ + std::min(i + pack, count); ++turn)
        cases.push_back({plan_.case_numbered(number_of_case(turn)), number_of_case(turn)});
      TimeLimitedTarget limited(target, limit_.value(), unanswered);
      slots[i] = case_runner.run_case(std::move(cases), limited);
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
      return count(case_result);
    auto& waiting = queues_[group_of(case_result.trial)].waiting;
    const int64_t size = size_of(case_result.trial);
    waiting.emplace(size, std::move(case_result));
    if (plan_.generated && waiting.size() > kLongestQueue) {
      overflow_.push_back(std::move(waiting.extract(std::prev(waiting.end())).mapped()));
    }
  }

  void count(const CaseResult& case_result) {
    const Trial& trial = case_result.trial;
    Outcome outcome = trial.outcome;
    if (case_result.finding) {
      if (!trial.execution.failure)
        outcome = results_.known_findings.findings()[*case_result.finding].outcome;
      Sighting& sighting = results_.sightings[*case_result.finding];
      ++sighting.cases;
      for (const Feature& feature : trial.spec ? features_in(*trial.spec) : Features{})
        ++sighting.features[feature];
    }
    if (!case_result.counted) return;
    ++results_.by_family[trial.family()].by_size[size_of(trial)][outcome];
    // A resumed campaign runs a case again that has no record, and can then diagnose it.
    if (plan_.keeps_records && !(interrupted() && trial.failed() && !case_result.finding))
      results_.unsaved.push_back(
          {case_result.number, digest_of_line(trial.title), trial.family(), size_of(trial), outcome,
           case_result.finding ? static_cast<int64_t>(*case_result.finding) : -1});
    const bool bit_exact = outcome == Outcome::kPass && trial.bit_exact();
    results_.bit_exact += bit_exact ? 1 : 0;
    results_.profiles.add(trial, outcome);
    results_.undiagnosed += trial.failed() && !case_result.finding ? 1 : 0;
    results_.count_limitation(trial.execution.limitation);
    if (!plan_.generated)
      results_.verdicts.insert(
          {case_result.number,
           {trial.title, outcome, bit_exact, case_result.finding,
            trial.execution.placement.describe(), trial.execution.limitation}});
  }

  // Without a finding, a failed case would be an accusation with no evidence.
  [[nodiscard]] bool lacks_a_finding(const GroupKey& group) const {
    return std::ranges::none_of(results_.known_findings.findings(), [&](const Finding& finding) {
      return finding.outcome == std::get<0>(group) && finding.signature == std::get<2>(group);
    });
  }

  [[nodiscard]] bool may_diagnose(const GroupKey& group, const Queue& queue) const {
    if (lacks_a_finding(group)) return true;
    if (!plan_.generated) return !stopped_;
    if (stopped_ || interrupted() || Clock::now() > end_of_diagnosis_) return false;
    const bool wrong_values = std::get<0>(group) == Outcome::kMismatch;
    return queue.runs_spent < (wrong_values ? 600 + started_ / 4 : 150 + started_ / 50);
  }

  // Diagnoses one failure of each group, and tells whether there was any.
  bool diagnose_wave() {
    std::vector<Queue*> due;
    for (auto& [group, queue] : queues_) {
      if (!queue.waiting.empty() && may_diagnose(group, queue)) due.push_back(&queue);
      // What is learned in one wave spares work in the next. Wrong values come first.
      if (due.size() == kWidestWave) break;
    }
    std::vector<std::vector<CaseResult>> recognised(due.size());
    Ints runs(due.size());
    workers_.for_each(due.size(), [&](size_t i, Target& target) {
      auto& waiting = due[i]->waiting;
      while (!waiting.empty() && !waiting.begin()->second.audit &&
             recognise(waiting.begin()->second)) {
        recognised[i].push_back(std::move(waiting.extract(waiting.begin()).mapped()));
      }
      if (waiting.empty()) return;
      TimeLimitedTarget limited(target, limit_.value(),
                                [](const Case&) -> Execution { throw Interrupted{}; });
      CachedRunner runner(limited, plan_.policy, plan_.timeout,
                          stopped_ ? start_ : end_of_diagnosis_);
      due[i]->diagnosis = diagnose(waiting.begin()->second.trial, results_.known_findings, runner);
      runs[i] = runner.runs();
    });
    for (size_t i = 0; i < due.size(); ++i) {
      for (const CaseResult& case_result : recognised[i]) count(case_result);
      due[i]->runs_spent += runs[i];
      results_.extra_runs += runs[i];
      learn(*due[i]);
    }
    count_overflow();
    report_progress();
    return !due.empty();
  }

  void learn(Queue& queue) {
    if (!queue.diagnosis) return;
    CaseResult case_result = std::move(queue.waiting.extract(queue.waiting.begin()).mapped());
    // It is not counted, so a resumed campaign runs it again.
    if (was_stopped_with_us(case_result.trial)) return queue.diagnosis.reset();
    const Outcome outcome = queue.diagnosis->outcome;
    const size_t place = results_.known_findings.learn(std::move(*queue.diagnosis));
    queue.diagnosis.reset();
    if (place == results_.sightings.size()) {
      const Finding& finding = results_.known_findings.findings()[place];
      const std::string id = id_of(finding);
      const bool is_known =
          plan_.known_ids.contains(id) || takes_in_a_known_failure(finding, results_);
      results_.gone.erase(id);
      results_.sightings.push_back({case_result.number, Clock::now() - start_, 0, is_known});
      stopped_ = stopped_ || (!is_known && plan_.stop_at.contains(outcome));
      listener_.on_finding(results_);
    }
    // Shrinking may have kept only the lesser of a user's case's two faults.
    if (!plan_.generated && outcome == Outcome::kImprecise &&
        !std::exchange(case_result.was_diagnosed, true) && !recognise(case_result)) {
      queue.waiting.emplace(0, std::move(case_result));
      return;
    }
    case_result.finding = place;
    count(case_result);
  }

  bool recognise(CaseResult& case_result) const {
    case_result.finding = results_.known_findings.recognise(case_result.trial, plan_.policy);
    return case_result.finding.has_value();
  }

  // Where wrong values have so far all been excused, the next must be diagnosed before it is
  // counted.
  void count_overflow() {
    workers_.for_each(overflow_.size(), [&](size_t i, Target&) { recognise(overflow_[i]); });
    for (CaseResult& case_result : std::exchange(overflow_, {})) {
      const GroupKey group = group_of(case_result.trial);
      if (case_result.finding || !lacks_a_finding(group)) {
        count(case_result);
      } else {
        const int64_t size = size_of(case_result.trial);
        queues_[group].waiting.emplace(size, std::move(case_result));
      }
    }
  }

  void count_the_rest() {
    for (auto& entry : queues_) {
      for (auto& waiting : entry.second.waiting) overflow_.push_back(std::move(waiting.second));
    }
    count_overflow();
  }

  void report_progress() {
    results_.elapsed = Clock::now() - start_;
    listener_.on_progress(results_);
  }

  static constexpr size_t kWidestWave = 8;

  const Plan& plan_;
  WorkerPool& workers_;
  const Listener& listener_;
  Clock::time_point start_;
  Clock::time_point end_ = Clock::time_point::max();
  Clock::time_point end_of_diagnosis_ = Clock::time_point::max();
  std::optional<TimeLimit> limit_{std::in_place, Clock::time_point::max(), false};
  int64_t resumed_at_;
  int64_t started_;
  bool stopped_ = false;
  std::map<GroupKey, Queue> queues_;
  std::vector<CaseResult> overflow_;
  Results results_;
};

}  // namespace

Results run_campaign(const Plan& plan, WorkerPool& workers, const Listener& listener,
                     Results earlier) {
  return Campaign(plan, workers, listener, std::move(earlier)).run();
}

}  // namespace opdiff

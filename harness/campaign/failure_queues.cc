#include "harness/campaign/failure_queues.h"

#include <algorithm>

#include "harness/campaign/counting.h"
#include "harness/diagnose/diagnose.h"
#include "harness/diagnose/signature.h"
#include "harness/findings/baseline.h"
#include "harness/findings/identity.h"

namespace opdiff {
namespace {

constexpr size_t kLongestQueue = 48;
// What is learned from some diagnoses saves work in the next, so few run together.
constexpr size_t kDiagnosedTogether = 8;

// A scheduler such as Slurm signals every process of a job, so the backend may die along with us.
bool was_stopped_with_us(const Trial& trial) {
  const std::optional<Failure>& failure = trial.execution.failure;
  return interrupted() && failure && is_interrupt_ending(failure->message);
}

// What one worker makes of one queue.
struct QueueProgress {
  std::vector<CaseResult> recognised;  // the first cases, which known findings account for
  std::optional<Finding> diagnosis;    // of the case after those
  int64_t runs = 0;
};

}  // namespace

FailureQueues::Group FailureQueues::Group::of(const Trial& trial) {
  const std::optional<Failure>& failure = trial.execution.failure;
  return {trial.outcome, trial.family(), failure ? signature_of(*failure) : ""};
}

void FailureQueues::add(CaseResult failed) {
  auto& waiting = enqueue(std::move(failed)).waiting;
  if (plan_.generated && waiting.size() > kLongestQueue)
    overflow_.push_back(std::move(waiting.extract(std::prev(waiting.end())).mapped()));
}

bool FailureQueues::diagnose_next(int64_t cases_started) {
  std::vector<Queue*> due;
  // The queues are in the order of their outcomes, so wrong values come first.
  for (auto& [group, queue] : queues_) {
    if (!queue.waiting.empty() && may_diagnose(group, queue, cases_started)) due.push_back(&queue);
    if (due.size() == kDiagnosedTogether) break;
  }
  std::vector<QueueProgress> progress(due.size());
  workers_.for_each(due.size(), [&](size_t i, Target& target) {
    auto& waiting = due[i]->waiting;
    while (!waiting.empty() && !waiting.begin()->second.audit && recognise(waiting.begin()->second))
      progress[i].recognised.push_back(std::move(waiting.extract(waiting.begin()).mapped()));
    if (waiting.empty()) return;
    TimeLimitedTarget limited(target, clock_.limit,
                              [](const Case&) -> Execution { throw Interrupted{}; });
    CachedRunner runner({limited, plan_.policy, plan_.timeout},
                        should_stop_ ? clock_.start : clock_.end_of_diagnosis);
    progress[i].diagnosis =
        diagnose(waiting.begin()->second.trial, results_.known_findings, runner);
    progress[i].runs = runner.runs();
  });
  for (size_t i = 0; i < due.size(); ++i) {
    for (const CaseResult& each : progress[i].recognised) count_case(each, plan_, results_);
    due[i]->runs_spent += progress[i].runs;
    results_.extra_runs += progress[i].runs;
    if (std::optional<Finding>& diagnosis = progress[i].diagnosis)
      learn(*due[i], std::move(*diagnosis));
  }
  count_overflow();
  return !due.empty();
}

void FailureQueues::count_the_rest() {
  for (auto& entry : queues_) {
    for (auto& waiting : entry.second.waiting) overflow_.push_back(std::move(waiting.second));
  }
  count_overflow();
}

FailureQueues::Queue& FailureQueues::enqueue(CaseResult failed) {
  Queue& queue = queues_[Group::of(failed.trial)];
  const int64_t size = size_of(failed.trial);
  queue.waiting.emplace(size, std::move(failed));
  return queue;
}

bool FailureQueues::lacks_a_finding(const Group& group) const {
  return std::ranges::none_of(results_.known_findings.findings(), [&](const Finding& finding) {
    return finding.outcome == group.outcome && finding.signature == group.signature;
  });
}

bool FailureQueues::may_diagnose(const Group& group, const Queue& queue,
                                 int64_t cases_started) const {
  // A report must not count a kind of failure for which it has no finding to show.
  if (lacks_a_finding(group)) return true;
  if (!plan_.generated) return !should_stop_;
  if (should_stop_ || interrupted() || Clock::now() > clock_.end_of_diagnosis) return false;
  // Many causes of wrong values share one queue, so it gets the larger budget.
  return queue.runs_spent <
         (group.outcome == Outcome::kMismatch ? 600 + cases_started / 4 : 150 + cases_started / 50);
}

void FailureQueues::learn(Queue& queue, Finding diagnosis) {
  CaseResult case_result = std::move(queue.waiting.extract(queue.waiting.begin()).mapped());
  // Such a case is not counted, so a resumed campaign runs it again.
  if (was_stopped_with_us(case_result.trial)) return;
  const Outcome outcome = diagnosis.outcome;
  const size_t place = results_.known_findings.learn(std::move(diagnosis));
  if (place == results_.sightings.size()) {
    const Finding& finding = results_.known_findings.findings()[place];
    const std::string id = id_of(finding);
    const bool is_known = plan_.known_ids.contains(id) || covers_a_known_failure(finding, results_);
    results_.gone.erase(id);
    results_.sightings.push_back({case_result.number, clock_.elapsed(), 0, is_known});
    should_stop_ = should_stop_ || (!is_known && plan_.stop_at.contains(outcome));
    listener_.on_finding(results_);
  }
  // A user's case may have two faults, of which shrinking kept only the imprecision. If that does
  // not account for the case, it is diagnosed once more.
  if (!plan_.generated && outcome == Outcome::kImprecise &&
      !std::exchange(case_result.was_diagnosed, true) && !recognise(case_result)) {
    queue.waiting.emplace(0, std::move(case_result));
    return;
  }
  case_result.finding = place;
  count_case(case_result, plan_, results_);
}

bool FailureQueues::recognise(CaseResult& case_result) const {
  case_result.finding = results_.known_findings.recognise(case_result.trial, plan_.policy);
  return case_result.finding.has_value();
}

// A case goes back to its queue if no finding has its outcome yet. That happens when all wrong
// values so far have turned out to be imprecise or disputed.
void FailureQueues::count_overflow() {
  workers_.for_each(overflow_.size(), [&](size_t i, Target&) { recognise(overflow_[i]); });
  for (CaseResult& case_result : std::exchange(overflow_, {})) {
    if (case_result.finding || !lacks_a_finding(Group::of(case_result.trial))) {
      count_case(case_result, plan_, results_);
    } else {
      enqueue(std::move(case_result));
    }
  }
}

}  // namespace opdiff

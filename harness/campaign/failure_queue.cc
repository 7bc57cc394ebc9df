#include "harness/campaign/failure_queue.h"

#include <algorithm>

#include "harness/campaign/counting.h"
#include "harness/diagnose/diagnose.h"
#include "harness/diagnose/explain.h"
#include "harness/diagnose/signature.h"
#include "harness/findings/grouping.h"

namespace opdiff {
namespace {

constexpr int64_t kMostWaitingInAGroup = 96;
constexpr int kSparesOfARefusal = 4;
constexpr int kSparesOfAFault = 12;

// The gravest failures get the most time. Most models are in float32, so other types get less.
double cost_of_time(Outcome outcome, const Trial& trial) {
  const bool is_in_other_type = trial.spec && trial.graph().format == Format::kOnnx &&
                                trial.spec->type() != ElementType::kFloat32;
  const double cost = outcome <= Outcome::kTimeout ? 1 : outcome <= Outcome::kDisputed ? 3 : 8;
  return is_in_other_type ? 2 * cost : cost;
}

}  // namespace

FailureQueue::FailureQueue(const Plan& plan, CampaignClock& clock, Results& results)
    : plan_(plan),
      clock_(clock),
      results_(results),
      known_(std::make_shared<Diagnoses>(diagnoses_in(results.log))) {}

void FailureQueue::take(CaseResult result) {
  if (result.stray_crash) log_stray_crash(result);
  const bool is_done = !result.trial.failed() || is_explained(result);
  const bool is_spare = is_done && result.explained_by && wants_spare(*result.explained_by);
  if (is_done && !is_spare) return count_case(result, plan_, results_);
  const std::optional<Failure>& failure = result.trial.execution.failure;
  const Group group{result.verdict.outcome, result.trial.family(),
                    failure ? signature_of(*failure) : ""};
  const int64_t size = size_of(result.trial);
  tasks_.push_back({std::move(result), group, size, {}, is_spare});
  if (!plan_.is_repeatable() &&
      std::ranges::count(tasks_, group, &Task::group) > kMostWaitingInAGroup) {
    const auto largest = std::ranges::max_element(tasks_, {}, [&](const Task& task) {
      return task.group == group && !task.is_busy ? task.size : -1;
    });
    count_case(largest->result, plan_, results_);
    tasks_.erase(largest);
  }
}

bool FailureQueue::is_explained(const CaseResult& result) const {
  return result.explained_by &&
         !(plan_.generated && needs_diagnosis((*result.compared_with)[*result.explained_by].get(),
                                              plan_.number_over_all_shards(result.number)));
}

bool FailureQueue::is_out_of_time() const {
  return should_stop_ || interrupted() || Clock::now() > clock_.end_of_diagnosis;
}

bool FailureQueue::may_diagnose(const Group& group) const {
  // A report must not count a kind of failure for which it has no finding to show.
  return !is_out_of_time() || std::ranges::none_of(*known_, [&](const SharedDiagnosis& each) {
    return each && each->outcome == group.outcome && each->signature == group.signature;
  });
}

bool FailureQueue::has_work(const Task& task) const {
  return !task.is_busy && (!task.diagnoses || task.result.compared_with != known_);
}

FailureQueue::Task* FailureQueue::earliest_task() {
  // A failure of the same group as an earlier one will most likely be explained by that.
  std::set<Group> seen;
  for (Task& task : tasks_) {
    const bool is_first = task.is_spare || seen.insert(task.group).second;
    if (is_first && has_work(task)) return &task;
  }
  return nullptr;
}

FailureQueue::Task* FailureQueue::gravest_task(bool has_more_cases) {
  // A small head start lets the first failure of a run be diagnosed at once.
  if (has_more_cases && time_on_diagnoses_ > time_on_cases_ + Seconds(1)) return nullptr;
  std::set<Group> busy;
  for (const Task& task : tasks_) {
    if (task.is_busy) busy.insert(task.group);
  }
  const auto rank = [&](const Task& task) {
    const double cost = cost_of_time(task.group.outcome, task.result.trial);
    return std::tuple(!task.diagnoses, task.is_spare,
                      (time_on_group_[task.group].count() + 1) * cost, task.size);
  };
  Task* best = nullptr;
  for (Task& task : tasks_) {
    if (has_work(task) && !busy.contains(task.group) && (!best || rank(task) < rank(*best)))
      best = &task;
  }
  return best;
}

FailureQueue::Task* FailureQueue::next_task(bool has_more_cases) {
  Task* task = plan_.is_repeatable() ? earliest_task() : gravest_task(has_more_cases);
  if (!task) return nullptr;
  task->is_busy = true;
  task->known = known_;
  task->may_diagnose = may_diagnose(task->group);
  task->deadline = should_stop_ ? clock_.start : clock_.end_of_diagnosis;
  return task;
}

void FailureQueue::investigate(Task& task, Target& target) const {
  const Clock::time_point start = Clock::now();
  CaseResult& result = task.result;
  if (result.compared_with != task.known && !task.is_spare)
    result.explained_by =
        explaining(*task.known, result.trial, result.verdict.outcome, plan_.policy);
  result.compared_with = task.known;
  if (!task.diagnoses && (task.is_spare || !is_explained(result))) {
    TimeLimitedTarget limited(target, clock_.limit,
                              [](const Case&) -> Execution { throw Interrupted{}; });
    CachedRunner runner({limited, plan_.policy, plan_.timeout}, task.deadline, plan_.cache);
    task.diagnoses =
        task.may_diagnose ? diagnose(result.trial, result.verdict, runner) : Diagnoses{};
    result.extra_runs += runner.runs();
  }
  task.time_taken = Clock::now() - start;
}

void FailureQueue::finish(Task& task) {
  task.is_busy = false;
  time_on_diagnoses_ += task.time_taken;
  time_on_group_[task.group] += task.time_taken;
  settle();
}

void FailureQueue::settle() {
  bool is_earliest = true;
  for (auto task = tasks_.begin(); task != tasks_.end();) {
    CaseResult& result = task->result;
    if (!task->is_busy && !task->is_spare && is_explained(result)) {
      task->is_spare = wants_spare(*result.explained_by);
      if (!task->is_spare) task->diagnoses.emplace();
    }
    const bool is_done = !task->is_busy && task->diagnoses &&
                         (is_explained(result) || (result.compared_with == known_ &&
                                                   (is_earliest || !plan_.is_repeatable())));
    if (!is_done) {
      is_earliest = is_earliest && task->is_spare;
      ++task;
      continue;
    }
    for (const SharedDiagnosis& diagnosis : *task->diagnoses) {
      const size_t place = log(diagnosis, result, task->is_spare);
      if (!task->is_spare) result.explained_by = place;
    }
    count_case(result, plan_, results_);
    task = tasks_.erase(task);
  }
}

bool FailureQueue::wants_spare(size_t place) {
  const Diagnosis& diagnosis = *results_.log[place].diagnosis;
  // The first case of a name is diagnosed in every shard, and each hang is costly.
  if (plan_.shard_count == 1 || !plan_.is_repeatable() || diagnosis.hypothesis ||
      diagnosis.outcome == Outcome::kTimeout)
    return false;
  return ++spares_[place] <=
         (diagnosis.outcome == Outcome::kRefused ? kSparesOfARefusal : kSparesOfAFault);
}

size_t FailureQueue::log(const SharedDiagnosis& diagnosis, const CaseResult& result,
                         bool is_spare) {
  DiagnosisLog& log = results_.log;
  const std::optional<size_t> same = place_in(log, *diagnosis);
  const bool is_new = !same && !is_spare;
  if (!is_new && !is_spare && !wants_spare(*same)) return *same;
  if (is_new) {
    const bool is_known = plan_.is_known(*diagnosis);
    should_stop_ = should_stop_ || (!is_known && plan_.stop_at.contains(diagnosis->outcome));
    if (std::ranges::none_of(*known_, [&](const SharedDiagnosis& other) {
          return other && have_one_cause(*other, *diagnosis, plan_.policy);
        }))
      new_causes_.push_back(log.size());
    log.push_back({diagnosis, result.trial.title, {result.number, clock_.elapsed(), 0, is_known}});
    known_ = std::make_shared<Diagnoses>(diagnoses_in(log));
  } else {
    log.push_back({diagnosis, result.trial.title, {result.number}, {}, true});
  }
  if (plan_.shard_count > 1 && result.trial.failed())
    log.back().origin = {plan_.number_over_all_shards(result.number), result.verdict.outcome,
                         result.trial};
  return same.value_or(log.size() - 1);
}

// The case is counted by what it gave in the new process, but the crash did happen.
void FailureQueue::log_stray_crash(const CaseResult& result) {
  Trial crashed = result.trial;
  crashed.execution = {{}, result.stray_crash};
  crashed.outcome = Outcome::kCrash;
  crashed.deviations.clear();
  size_t place = std::ranges::find_if(*known_,
                                      [](const SharedDiagnosis& each) {
                                        return each && each->outcome == Outcome::kCrash &&
                                               !each->repeats_alone;
                                      }) -
                 known_->begin();
  if (place == known_->size()) {
    auto diagnosis = std::make_shared<Diagnosis>(diagnosis_as_it_is(crashed));
    diagnosis->repeats_alone = false;
    place = log(diagnosis, result, false);
    results_.log[place].origin.reset();
  }
  results_.log[place].sighting.add(crashed, *results_.log[place].diagnosis);
}

}  // namespace opdiff

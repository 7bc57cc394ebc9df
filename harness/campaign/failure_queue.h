#pragma once

#include <list>

#include "harness/campaign/case_runner.h"

namespace opdiff {

// Takes in the judged cases of a campaign. A failure waits here until a diagnosis accounts for it,
// and every case that leaves is counted in the results. All functions but `investigate` need the
// campaign's lock.
//
// In a repeatable campaign, diagnoses enter the log in the order of their cases. Otherwise they get
// half of the time, and the gravest failures come first.
class FailureQueue {
 public:
  // Failures that may share a cause. Only one of a group is diagnosed at a time.
  struct Group {
    Outcome outcome;
    std::string family;
    std::string signature;

    friend auto operator<=>(const Group&, const Group&) = default;
  };
  struct Task {
    CaseResult result;
    Group group;
    int64_t size;
    std::optional<Diagnoses> diagnoses{};
    bool is_spare = false;  // as in LogEntry
    bool is_busy = false;

    // These are set for `investigate`, or by it.
    KnownDiagnoses known{};
    bool may_diagnose = false;
    Clock::time_point deadline{};
    Seconds time_taken{};
  };

  FailureQueue(const Plan& plan, CampaignClock& clock, Results& results);

  void take(CaseResult result);
  // The failure to look into next. Null if none is due.
  Task* next_task(bool has_more_cases);
  // Compares the failure with the diagnoses so far, and makes its own if none accounts for it.
  void investigate(Task& task, Target& target) const;
  void finish(Task& task);

  void note_time_on_cases(Seconds time) { time_on_cases_ += time; }
  [[nodiscard]] size_t size() const { return tasks_.size(); }
  [[nodiscard]] KnownDiagnoses known() const { return known_; }
  // The places in the log of the causes that are new since the last call.
  std::vector<size_t> take_new_causes() { return std::exchange(new_causes_, {}); }
  // Whether a new finding has one of the outcomes at which the plan stops.
  [[nodiscard]] bool should_stop() const { return should_stop_; }

 private:
  [[nodiscard]] bool is_explained(const CaseResult& result) const;
  [[nodiscard]] bool is_out_of_time() const;
  [[nodiscard]] bool may_diagnose(const Group& group) const;
  [[nodiscard]] bool has_work(const Task& task) const;
  Task* earliest_task();
  Task* gravest_task(bool has_more_cases);
  // Counts the failures that are done, and removes them.
  void settle();
  bool wants_spare(size_t place);
  size_t log(const SharedDiagnosis& diagnosis, const CaseResult& result, bool is_spare);
  void log_stray_crash(const CaseResult& result);

  const Plan& plan_;
  CampaignClock& clock_;
  Results& results_;
  KnownDiagnoses known_;
  std::list<Task> tasks_;  // in the order of their cases
  std::map<Group, Seconds> time_on_group_;
  std::map<size_t, int> spares_;  // by the place in the log that explains their cases
  Seconds time_on_cases_{};
  Seconds time_on_diagnoses_{};
  std::vector<size_t> new_causes_;
  bool should_stop_ = false;
};

}  // namespace opdiff

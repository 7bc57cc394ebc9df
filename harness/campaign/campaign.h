#pragma once

#include "harness/campaign/results.h"
#include "harness/campaign/worker_pool.h"
#include "harness/diagnose/cached_runner.h"

namespace opdiff {

struct Plan {
  std::function<Trial(int64_t)> case_numbered{};  // from 0; called from any thread
  // The campaign ends at whichever comes first.
  std::optional<int64_t> cases{};
  std::optional<Seconds> time{};
  std::set<Outcome> stop_at{};  // at a new finding with one of these outcomes
  bool generated = true;        // false if the user gave the cases
  AccuracyPolicy policy{};
  Seconds timeout{};
  // Set if a run is costly. Then a case that is sure to be refused is changed so that it runs.
  bool is_slow = false;
  int64_t pack = 1;            // the most cases in one model
  bool keeps_records = false;  // fills Results::unsaved, for the listener to store
  int64_t shard_count = 1;
  int64_t shard_offset = 0;
  // Gets each case once it is judged, and may judge it further. It is called from any thread.
  std::function<void(Trial&, const TargetSession&)> judge_further{};

  // These two come from the baseline. The second gets a case's line and its number over all shards.
  std::function<bool(const Diagnosis&)> is_known = [](const Diagnosis&) { return false; };
  std::function<std::optional<Outcome>(const std::string&, int64_t)> outcome_before{};

  std::shared_ptr<DiagnosisCache> cache = std::make_shared<DiagnosisCache>();

  [[nodiscard]] int64_t number_over_all_shards(int64_t number) const {
    return number * shard_count + shard_offset;
  }
  // Without a number of cases, the results depend on the clock anyway. The campaign is then free to
  // spend its time where it finds the most.
  [[nodiscard]] bool is_repeatable() const { return cases.has_value(); }
};

// Both are called on the thread that runs the campaign.
struct Listener {
  std::function<void(Results&)> on_progress = [](Results&) {};
  // Called when a cause is new. It is the last of the results' findings.
  std::function<void(Results&)> on_finding = [](Results&) {};
};

// Runs the cases, and diagnoses each failure that no diagnosis of an earlier case explains. If the
// plan is repeatable, the findings do not depend on the number of workers. An interrupt makes it
// return what it has. It goes on from `earlier`, whose cases and time count towards the plan's.
Results run_campaign(const Plan& plan, WorkerPool& workers, const Listener& listener,
                     Results earlier = {});

// Before a campaign is resumed, makes each diagnosis again that an interrupt or the clock cut
// short.
void finish_diagnoses(Results& results, const Plan& plan, WorkerPool& workers);

}  // namespace opdiff

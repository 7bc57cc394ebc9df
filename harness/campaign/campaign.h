#pragma once

#include "harness/campaign/results.h"
#include "harness/campaign/worker_pool.h"
#include "harness/judge/target_session.h"

namespace opdiff {

struct Plan {
  std::function<Trial(int64_t)> case_numbered{};  // from 0; called from any thread
  // The campaign ends at whichever comes first.
  std::optional<int64_t> cases{};
  std::optional<Seconds> time{};
  std::set<Outcome> stop_at{};  // at a new finding with one of these outcomes
  // Generated cases have follow-ups, and a budget for diagnosis. Cases from the user have no
  // follow-ups, and each one that fails is diagnosed.
  bool generated = true;
  AccuracyPolicy policy{};
  Seconds timeout{};
  // Set if a run is costly. Then a case that is sure to be refused is changed so that it runs.
  bool is_slow = false;
  int64_t pack = 1;                   // the most cases in one model
  std::set<std::string> known_ids{};  // of the baseline
  bool keeps_records = false;         // fills Results::unsaved, for the listener to store
  // Gets each case once it is judged, and may judge it further. It is called from any thread.
  std::function<void(Trial&, const TargetSession&)> judge_further{};
};

struct Listener {
  std::function<void(Results&)> on_progress = [](Results&) {};
  // Called when a finding is new. It is the last of the results' findings.
  std::function<void(Results&)> on_finding = [](Results&) {};
};

// An interrupt makes it return what it has. Unless the time runs out, the results do not depend on
// the number of workers: cases run in rounds, and what is known changes only between them. The
// campaign goes on from `earlier`, whose cases and time count towards the plan's.
Results run_campaign(const Plan& plan, WorkerPool& workers, const Listener& listener,
                     Results earlier = {});

}  // namespace opdiff

#pragma once

#include "harness/campaign/lanes.h"
#include "harness/campaign/results.h"

namespace opdiff {

struct Plan {
  std::function<Trial(int64_t)> case_numbered{};  // from 0; called from any thread
  // The campaign ends at whichever comes first.
  std::optional<int64_t> cases{};
  std::optional<Seconds> time{};
  std::set<Outcome> stop_at{};  // a finding with one of these outcomes
  // Generated cases have follow-ups and a budget for diagnosis. A user's are each diagnosed.
  bool generated = true;
  Standard standard{};
  Seconds patience{};
  // Where a run is costly, a case that is sure to be refused is changed so that it runs.
  bool is_slow = false;
  int64_t pack = 1;  // the most cases in one model
};

struct Listener {
  std::function<void(const Results&)> on_progress = [](const Results&) {};
  // The last of the results' findings is new.
  std::function<void(const Results&)> on_finding = [](const Results&) {};
};

// Returns what it has when interrupted. Unless the time runs out, the results do not depend on the
// number of lanes: cases run in rounds, and what is known changes only between them.
Results run_campaign(const Plan& plan, Lanes& lanes, const Listener& listener);

}  // namespace opdiff

#pragma once

#include "harness/campaign/campaign.h"

namespace opdiff {

// A finding that the user has reviewed. It is identified by its cases, since the meaning of a case
// line never changes, while the words for a cause may.
struct KnownFinding {
  std::string target;
  std::string id;
  Outcome outcome;
  std::string op;
  std::string cause;
  std::vector<Spec> cases;
};

// Runs the known findings' cases before a campaign, and returns the results for it to go on from.
// To save time, a case that still fails as before is diagnosed only if its outcome is in `failing`.
Results replay_baseline(const std::vector<KnownFinding>& baseline, const std::set<Outcome>& failing,
                        const Plan& plan, WorkerPool& workers);

// Whether the finding covers one of the baseline's failures that were not diagnosed. Ids cannot
// tell that, since the same failure may shrink to another case and so get another id.
bool covers_a_known_failure(const Finding& finding, const Results& results);

}  // namespace opdiff

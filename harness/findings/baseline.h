#pragma once

#include "harness/campaign/campaign.h"

namespace opdiff {

// A finding that the user has reviewed. Its cases are its identity: a line means the same for ever,
// where the words for a cause may change.
struct KnownFinding {
  std::string target;
  std::string id;
  Outcome outcome;
  std::string op;
  std::string cause;
  std::vector<Spec> cases;
};

// Runs the known findings' cases before a campaign, which then recognises them as any other that
// it has met. Only those with one of the `failing` outcomes are worth a diagnosis.
Results replay_baseline(const std::vector<KnownFinding>& baseline, const std::set<Outcome>& failing,
                        const Plan& plan, WorkerPool& workers);

// For the others: the same failure may shrink to another case, and so get another id.
bool takes_in_a_known_failure(const Finding& finding, const Results& results);

}  // namespace opdiff

#pragma once

#include "harness/campaign/campaign.h"

namespace opdiff {

// When a campaign is resumed, diagnoses again each finding that an interrupt or the clock cut
// short. That may merge it with another, so the new place of each finding is returned. The list is
// empty if there was nothing to do.
Ints finish_diagnoses(Results& results, const Plan& plan, WorkerPool& workers);

}  // namespace opdiff

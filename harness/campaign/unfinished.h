#pragma once

#include "harness/campaign/campaign.h"

namespace opdiff {

// Diagnoses anew each finding that an interrupt or the clock cut short, for a campaign that is
// resumed. One may turn out to be another finding, so it returns the new place of each. Empty if
// there was nothing to do.
Ints finish_diagnoses(Results& results, const Plan& plan, WorkerPool& workers);

}  // namespace opdiff

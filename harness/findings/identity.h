#pragma once

#include "fuzz/case/features.h"
#include "harness/findings/finding.h"

namespace opdiff {

// The features of its own operator that a shrunk case needs in order to fail.
Features needed_by(const Spec& shrunk);

// Eight hex digits. A named cause has the same id in every run. Any other finding has the same id
// as long as its case shrinks to the same features.
std::string id_of(const Finding& finding);

}  // namespace opdiff

#pragma once

#include "fuzz/case/features.h"
#include "harness/findings/finding.h"

namespace opdiff {

// What a shrunk case cannot do without, of its own operator.
Features needed_by(const Spec& shrunk);

// Eight hex digits. A named cause has the same in every run; others while they shrink alike.
std::string id_of(const Finding& finding);

}  // namespace opdiff

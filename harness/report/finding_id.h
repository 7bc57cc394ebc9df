#pragma once

#include "harness/diagnose/diagnosis.h"

namespace opdiff {

// Eight hex digits. A named cause has the same id in every run that meets it in the same operator.
// Any other finding has the same id as long as its case shrinks to the same features and
// conditions.
std::string id_of(const Diagnosis& finding);

}  // namespace opdiff

#pragma once

#include "fuzz/faults/hypothesis.h"

namespace opdiff {

// The causes that only normalisations have.
Hypotheses normalization_faults();

}  // namespace opdiff

#pragma once

#include "reference_ops/operator.h"

namespace opdiff {

// Resize and Upsample.
Operators resize_operators();

}  // namespace opdiff

#pragma once

#include "reference_ops/schema/operator.h"

namespace opdiff {

// The definitions of all operators, for schema/registry.h to hold.
Operators define_operators();

}  // namespace opdiff

#pragma once

#include "reference_ops/schema/operator.h"

// The operators that exporters put around ours.
namespace opdiff {

Operators reshaping_operators();    // the same elements in a new shape
Operators joining_operators();      // elements picked, joined or repeated
Operators constant_operators();     // results that depend on no element
Operators elementwise_operators();  // arithmetic and activations
Operators conversion_operators();   // casts and quantisation
Operators summing_operators();      // matrix products and reductions

}  // namespace opdiff

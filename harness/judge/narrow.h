#pragma once

#include "harness/judge/trial.h"

namespace opdiff {

// The case with its wide recurrent layers cut down to a few units, if it has any. The bound grows
// with a layer's width, until it would excuse float16 weights.
std::optional<Trial> narrowed_copy(const Trial& trial);

}  // namespace opdiff

#pragma once

#include "fuzz/case/spec.h"

namespace opdiff {

// The same cases in the order that covers features, and pairs of them, soonest.
std::vector<Spec> pairs_first(std::vector<Spec> specs);

}  // namespace opdiff

#pragma once

#include "fuzz/case/spec.h"

namespace opdiff {

// Other values for what is left in a shrunk spec, to learn which of them a fault needs.
// Some are not valid: build them to see.
std::vector<Spec> variations(const Spec& spec);

// With recurrent layers as wide as a small real model's.
Spec with_wide_layers(Spec spec);

}  // namespace opdiff

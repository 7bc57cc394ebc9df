#pragma once

#include <rapidcheck/Gen.h>

#include "fuzz/spec/spec.h"

namespace opdiff {

// Valid cases for the named operators, or for all if none is named. They shrink to valid cases.
rc::Gen<Spec> any_spec(const Strings& families = {});

// Case `index` of a campaign. It depends on nothing but these arguments.
Spec campaign_case(uint64_t seed, uint64_t index, const Strings& families);

}  // namespace opdiff

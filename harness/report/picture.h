#pragma once

#include "harness/report/json.h"

namespace opdiff {

// The first wrong values of a trial, beside the expected ones. Empty for any other fault.
Json wrong_values_json(const Trial& trial);

// Where the error lies: against its bound over time for a sequence, and otherwise as a heat map.
// Null unless values are wrong.
Json picture_json(const Trial& trial);

}  // namespace opdiff

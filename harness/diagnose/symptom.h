#pragma once

#include "harness/judge/trial.h"

// What wrong outputs look like, for a fault that no variant of the reference names.
namespace opdiff {

using Trials = std::vector<const Trial*>;

// A pattern that all of `trials` share and that rounding does not make: "Y is 1.0001 times too
// large".
std::optional<std::string> specific_symptom(const Trials& trials);
// Always true, but says less: "Y has wrong values".
std::string plain_symptom(const Trials& trials);

// Whether it gives NaN for a number.
bool makes_nan(const Trial& trial);

// Of the wrong values, from the reference's.
double largest_error(const Trials& trials);
// "is only as precise as float16 (errors of up to 0.002)"
std::string with_largest_error(const std::string& cause, const Trials& trials);

}  // namespace opdiff

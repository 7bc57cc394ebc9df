#pragma once

#include "harness/diagnose/symptom.h"

namespace opdiff {

// Makes the `plain` symptom say where in the output the wrong values lie, if all of the trials that
// are large enough to tell agree on that.
std::optional<Symptom> wrong_places(const Trials& trials, Symptom plain);

}  // namespace opdiff

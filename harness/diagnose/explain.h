#pragma once

#include "harness/diagnose/diagnosis.h"

namespace opdiff {

// The hypotheses of those diagnoses that concern the trial's operators.
Explanation hypotheses_for(const Trial& trial, const Diagnoses& known);

// The place of a diagnosis whose fault accounts for a failed trial with this final outcome. A named
// fault must give the trial's outputs, and any other must have its conditions met. Null entries of
// `known` are skipped. It runs nothing on the backend.
std::optional<size_t> explaining(const Diagnoses& known, const Trial& trial, Outcome outcome,
                                 const AccuracyPolicy& policy);

// Whether the trial is refused because the diagnosis's fault gives a shape that a later node cannot
// take.
bool is_refused_because_of(const Diagnosis& cause, const Trial& trial,
                           const AccuracyPolicy& policy);

}  // namespace opdiff

#pragma once

#include "harness/diagnose/cached_runner.h"

namespace opdiff {

// The final outcome of a case. It depends on the case and the backend alone.
struct CaseVerdict {
  Outcome outcome;
  const FaultHypothesis* hypothesis = nullptr;  // the reading or the precision, if it is either
};

// Tells whether wrong outputs are only disputed or imprecise. A precision is blamed only if cases
// of other sizes and values, which this may run, have errors of that precision too.
CaseVerdict verdict_of(const Trial& trial, CachedRunner& runner);

// The coarse precisions that the backend has even in plain cases of the trial's operators.
Explanation usual_precisions(const Trial& trial, CachedRunner& runner);

}  // namespace opdiff

#pragma once

#include "harness/diagnose/case_verdict.h"

namespace opdiff {

// Shrinks a failed trial, names its cause and learns what triggers it. The result depends on the
// case and the backend alone. If the first fault that it finds does not account for the trial, it
// looks past that one, so there may be several. The last is the trial's own.
Diagnoses diagnose(const Trial& failed, const CaseVerdict& verdict, CachedRunner& runner);

// For a trial that is not to be shrunk or run again.
Diagnosis diagnosis_as_it_is(const Trial& failed);

// A test for the runs that are refused, fall back, crash or hang as `failure` does, whatever names
// and sizes their messages quote.
std::function<bool(const Execution&)> fails_like(const Failure& failure);

}  // namespace opdiff

#pragma once

#include "harness/diagnose/case_verdict.h"

namespace opdiff {

// Shrinks a trial that gave wrong outputs, and names their cause: by a fault hypothesis if one
// fits, and otherwise by their symptom. It looks past the faults of the diagnoses `aside`.
SharedDiagnosis diagnose_outputs(const Trial& failed, const CaseVerdict& verdict,
                                 const Diagnoses& aside, CachedRunner& runner);

}  // namespace opdiff

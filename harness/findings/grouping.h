#pragma once

#include "harness/findings/finding.h"

// Makes one finding of the diagnoses that have one cause.
namespace opdiff {

// The features of its own operator that a shrunk case needs in order to fail.
Features needed_by(const Spec& shrunk);

// Two diagnoses have one cause if they have the same name, or if the changes that cure one also
// cure the other. Shrinking has tried those changes, and a trigger holds them as its conditions.
// Signals, stages and operators may differ.
bool have_one_cause(const Diagnosis& a, const Diagnosis& b, const AccuracyPolicy& policy);

// The finding of one entry alone.
Finding finding_of(const DiagnosisLog& log, size_t place);

// The findings of a log, the most harmful first.
std::vector<Finding> group_findings(const DiagnosisLog& log, const AccuracyPolicy& policy);

}  // namespace opdiff

#pragma once

#include "harness/diagnose/symptom.h"
#include "harness/diagnose/trigger.h"

// The words for the results of a diagnosis. They are here, and not with the reports, because stored
// results and finding ids contain them. So rewording one changes ids.
namespace opdiff {

std::string text_of(const Condition& condition);     // "hidden > 16"
std::string text_of(const TriggerSummary& summary);  // "when hidden > 16 and clip is given"

// A finding's headline says what happened, without the conditions.
std::string headline_of(const Symptom& symptom);  // "Y is scaled by a factor of 2"
std::string headline_of(const Failure& failure);  // "refused at load"
// "is only as precise as float16 (errors of up to 0.002)"
std::string with_largest_error(const std::string& cause, const Trials& trials);

}  // namespace opdiff

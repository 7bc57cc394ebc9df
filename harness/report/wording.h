#pragma once

#include "harness/diagnose/diagnosis.h"

// The words for the results of a diagnosis.
namespace opdiff {

std::string text_of(const Condition& condition);  // "hidden > 16"

// "when hidden > 16 and clip is given", or nothing if the fault needs nothing. It has at most three
// conditions, and fewer if they do not fit in `room` characters.
std::string trigger_text(const Diagnosis& diagnosis, size_t room = std::string::npos);

// Whether it is a crash or a hang of a model that a delegate took a part of.
bool follows_partial_delegation(const Diagnosis& diagnosis);

// A headline says what happened, without the conditions.
std::string headline_of(const Symptom& symptom);  // "Y is scaled by a factor of 2"
std::string headline_of(const Diagnosis& diagnosis);

}  // namespace opdiff

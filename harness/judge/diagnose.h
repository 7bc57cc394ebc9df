#pragma once

#include "harness/judge/knowledge.h"
#include "harness/judge/lab.h"

namespace opdiff {

// Shrinks a failed trial, names its cause and learns what triggers it. Where the case also shows
// faults that are already known, the finding is about what those leave unexplained.
Finding diagnose(const Trial& failed, const Knowledge& knowledge, Lab& lab);

// What happened, without the conditions: "refused at load".
std::string headline_of(const Failure& failure);

}  // namespace opdiff

#pragma once

#include "harness/findings/finding.h"

// Decides when two diagnoses are one finding.
namespace opdiff {

enum class Relation {
  kNone,
  kSame,         // the same fault, perhaps under other conditions
  kConsequence,  // another symptom of it
};

Relation relation_between(const Finding& known, const Finding& fresh);

// Variants with one cause differ only in the node that they edit. And a backend that stores a
// coarse type shows that in several ways.
bool say_the_same(const FaultHypothesis& a, const FaultHypothesis& b);

}  // namespace opdiff

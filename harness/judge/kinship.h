#pragma once

#include "harness/judge/finding.h"

// Decides when two diagnoses are one finding.
namespace opdiff {

enum class Kinship {
  kNone,
  kSame,         // the same fault, perhaps under other conditions
  kConsequence,  // another symptom of it
};

Kinship kinship(const Finding& known, const Finding& fresh);

// Variants with one cause differ only in the node that they edit. And a backend that stores a
// coarse type shows that in several ways.
bool say_the_same(const Variant& a, const Variant& b);

}  // namespace opdiff

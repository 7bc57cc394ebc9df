#pragma once

#include "harness/findings/finding.h"

// Decides when two diagnoses are one finding.
namespace opdiff {

enum class Relation {
  kNone,
  kSame,         // the same fault, perhaps under other conditions
  kConsequence,  // another symptom of it
};

// Where the two diagnoses come from.
enum class Origin {
  kCampaign,  // generated cases: a fault is one finding, under whatever conditions it appears
  kModel,     // a user's model: each finding lists its nodes, so its words must hold for them all
};

Relation relation_between(const Finding& known, const Finding& fresh,
                          Origin origin = Origin::kCampaign);

// Whether two hypotheses name one cause. They may edit different nodes, or be two of the ways in
// which storing a coarse type can show.
bool have_one_cause(const FaultHypothesis& a, const FaultHypothesis& b);

}  // namespace opdiff

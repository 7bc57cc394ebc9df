#pragma once

#include "harness/diagnose/cases_around.h"

// Chooses the hypothesis that names a fault.
namespace opdiff {

// A tester for each trial of one diagnosis. The trials must outlive it.
class Testers {
 public:
  explicit Testers(const AccuracyPolicy& policy) : policy_(policy) {}

  const HypothesisTester& of(const Trial& trial) {
    return testers_.try_emplace(&trial, trial, policy_).first->second;
  }
  bool fits(const Trial& trial, const FaultHypothesis& hypothesis) {
    return of(trial).fits_beside(hypothesis, known);
  }

  Explanation known;  // the precisions and faults that any hypothesis may be combined with

 private:
  AccuracyPolicy policy_;
  std::map<const Trial*, HypothesisTester> testers_;
};

// The hypothesis of this outcome that fits all of `core`, which is the shrunk case and its reseeded
// copies, and that also holds for the `cases` around it. Null if there is none.
const FaultHypothesis* best_hypothesis(Outcome outcome, const Trials& core,
 const CasesAround& cases, const SameCause& shows, Testers& testers);

// Whether a generic hypothesis changes the result of few of the cases that it is about.
bool seldom_shows(const FaultHypothesis& hypothesis, const Trials& around, Testers& testers);

}  // namespace opdiff

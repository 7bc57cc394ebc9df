#pragma once

#include "harness/diagnose/cached_runner.h"

namespace opdiff {

// What a case says about the fault that is being diagnosed.
enum class Evidence {
  kShows,
  kPasses,
  kNone,  // it failed for another reason, or the fault could not have shown in it
};
using EvidenceOf = std::function<Evidence(const Trial&)>;

// The cases around a shrunk one, from which the conditions of its fault are learned.
class CasesAround {
 public:
  enum class Extent {
    kSimpler,  // only the simpler neighbours, where each failing run is costly
    kAll,
  };

  // Runs the neighbours, and a few fresh cases. `seeds` is as in CachedRunner::attempt_for.
  CasesAround(const Trial& shrunk, CachedRunner& runner, SameCause shows, int seeds, Extent extent);

  // Those run so far that have no feature which the shrunk case lacks.
  [[nodiscard]] Trials alike() const;
  // Those among them that differ in several respects.
  [[nodiscard]] const Trials& fresh() const { return fresh_; }
  // Those among them in which no size is 1.
  [[nodiscard]] const Trials& general() const { return general_; }
  // Whether the trial is a simplification of the shrunk case.
  [[nodiscard]] bool is_simpler(const Trial& trial) const;

  // Fits a trigger, runs fresh cases on both sides of each condition, and fits it again.
  Trigger confirmed_trigger(const EvidenceOf& evidence_of, bool are_passes_certain = false);

 private:
  [[nodiscard]] Trigger fit(const EvidenceOf& evidence_of, bool are_passes_certain) const;
  // Runs fresh cases that pass the test, until `wanted` of them have run. Tells whether any did.
  bool run_fresh(size_t wanted, const std::function<bool(const Traits&)>& test);

  const Trial& shrunk_;
  CachedRunner& runner_;
  SameCause shows_;
  int seeds_;
  Trials simpler_;
  Trials varied_;
  Trials extended_;  // each has one more feature
  Trials fresh_;
  Trials general_;
  std::vector<std::pair<Spec, Traits>> unused_;  // fresh cases that have not been run
};

}  // namespace opdiff

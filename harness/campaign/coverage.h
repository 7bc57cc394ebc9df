#pragma once

#include "fuzz/features.h"
#include "harness/judge/trial.h"

namespace opdiff {

// What a run has really tested. A feature counts only where leaving it out would have moved the
// result outside its bound.
class Coverage {
 public:
  struct StageUse {
    Features present;
    Features effective{};
  };
  // Of one judged case.
  struct Use {
    std::vector<StageUse> stages{};
    Features forms{};
    bool passed = false;
  };

  // Measuring builds the case once for each feature, so it is skipped where nothing is left to
  // learn.
  [[nodiscard]] Use measure(const Trial& trial, const Standard& standard) const;
  void add(const Use& use);

  [[nodiscard]] const Features& tested() const { return tested_; }
  [[nodiscard]] const Features& passed() const { return passed_; }
  // Pairs of features that met in one node, and those of which both had an effect there.
  [[nodiscard]] size_t pairs_drawn() const { return pair_draws_.size(); }
  [[nodiscard]] size_t pairs_tested() const { return tested_pairs_.size(); }

 private:
  using Pair = std::pair<Feature, Feature>;

  static std::vector<Pair> pairs_of(const Features& features);
  [[nodiscard]] bool could_add(const Features& present, bool passed) const;

  Features tested_;
  Features passed_;
  std::map<Pair, int64_t> pair_draws_;
  std::set<Pair> tested_pairs_;
};

}  // namespace opdiff

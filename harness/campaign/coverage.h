#pragma once

#include "fuzz/case/features.h"
#include "harness/judge/trial.h"

namespace opdiff {

// What a run has really tested. A feature counts only where leaving it out would have moved the
// result outside its bound.
struct Coverage {
  using Pair = std::pair<Feature, Feature>;
  struct StageUse {
    Features present;
    Features effective{};
  };
  // The features of one judged case.
  struct Use {
    std::vector<StageUse> stages{};
    Features forms{};
    bool passed = false;
    Features all{};
  };

  // Measuring builds the case once for each feature, so it is skipped where nothing is left to
  // learn.
  [[nodiscard]] Use measure(const Trial& trial, const AccuracyPolicy& policy) const;
  void add(const Use& use);

  void add(const Coverage& other);

  Features tested;
  Features passed;
  FeatureCounts passes;  // how many passing cases had each feature, with or without an effect
  // How often two features met in one node, and the pairs in which both had an effect.
  std::map<Pair, int64_t> pair_draws;
  std::set<Pair> tested_pairs;

 private:
  static std::vector<Pair> pairs_of(const Features& features);
  [[nodiscard]] bool could_add(const Features& present, bool has_passed) const;
};

}  // namespace opdiff

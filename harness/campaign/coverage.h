#pragma once

#include "fuzz/case/features.h"
#include "harness/judge/trial.h"

namespace opdiff {

// What a run has really tested. A feature counts only where leaving it out would have moved the
// result outside its bound.
struct Coverage {
  using Pair = std::pair<Feature, Feature>;
  struct StageUse {
    size_t stage;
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

  // Leaves out the stages from which nothing is left to learn, and has no effective features yet.
  [[nodiscard]] Use use_of(const Trial& trial) const;
  void add(const Use& use, const std::string& line);
  void add(const Coverage& other);

  Features tested;
  Features passed;
  FeatureCounts passes;  // how many passing cases had each feature, with or without an effect
  std::map<Feature, std::string> examples;  // the line of the first of those
  // How often two features met in one node, and the pairs in which both had an effect.
  std::map<Pair, int64_t> pair_draws;
  std::set<Pair> tested_pairs;

 private:
  static std::vector<Pair> pairs_of(const Features& features);
  [[nodiscard]] bool could_add(const Features& present, bool has_passed) const;
};

// Finds the effective features. It builds the case once more for each feature.
void measure_effects(Coverage::Use& use, const Trial& trial, const AccuracyPolicy& policy);

}  // namespace opdiff

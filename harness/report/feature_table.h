#pragma once

#include "harness/campaign/results.h"

namespace opdiff {

struct FeatureRow {
  std::string family;
  std::string verdict;  // "right", "wrong", "refuses", ...
  Strings features;
};

// What the backend gets right, gets wrong and refuses. A feature is blamed only if a shrunk case
// needs it, and is right only if it changed the result of a case that passed.
std::vector<FeatureRow> feature_table(const Results& results);

// The features that changed the result of no judged case.
Strings untested_features(const Coverage& coverage, const Features& all);

}  // namespace opdiff

#include "fuzz/case/line.h"
#include "golden/embedded.h"
#include "golden/entries.h"
#include "harness/campaign/coverage.h"
#include "reference_ops/test_support.h"

namespace opdiff::testing {
namespace {

TEST(GoldenCatalogue, EveryFeatureChangesTheResultOfSomeEntry) {
  std::map<Format, Coverage> by_format;
  for (const GoldenEntry& entry : parse_entries(golden_file("catalogue/cases.txt"))) {
    Trial trial = Trial::of(parse_line(entry.source));
    trial.outcome = Outcome::kPass;
    Coverage& coverage = by_format[trial.graph().format];
    Features present;
    for (const Stage& stage : trial.spec.value().stages) present.merge(features_of(stage));
    if (std::ranges::includes(coverage.tested, present)) continue;
    Coverage::Use use = coverage.use_of(trial);
    measure_effects(use, trial, {});
    coverage.add(use, trial.title);
  }
  for (const Format format : {Format::kOnnx, Format::kTflite}) {
    for (const Feature& feature : all_features({}, format)) {
      EXPECT_TRUE(by_format[format].tested.contains(feature))
          << feature.family << " " << feature.text();
    }
  }
}

}  // namespace
}  // namespace opdiff::testing

#include "harness/report/feature_table.h"

#include <algorithm>

#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

const std::vector<std::pair<Outcome, std::string>> kVerdicts{
    {Outcome::kMismatch, "wrong"},    {Outcome::kCrash, "crashes"},
    {Outcome::kTimeout, "hangs"},     {Outcome::kImprecise, "imprecise"},
    {Outcome::kDisputed, "disputed"}, {Outcome::kFallback, "falls back"},
    {Outcome::kRefused, "refuses"}};

Features needed_by(const Spec& shrunk) {
  Features features = forms_of(shrunk);
  for (const Stage& stage : shrunk.stages) features.merge(features_of(stage));
  // No Resize can do without one of these two, and a list has its default entries too.
  std::erase_if(features, [&](const Feature& feature) {
    return feature.family != shrunk.family() || is_one_of(feature.key, {"scales", "sizes"}) ||
           is_one_of(feature.value, {"Sigmoid", "Tanh"});
  });
  return features;
}

// Values of one key stand together: "mode=cubic|linear".
Strings grouped(const Features& features) {
  Strings texts;
  const Feature* before = nullptr;
  for (const Feature& feature : features) {
    if (before && before->key == feature.key) {
      texts.back() += "|" + feature.value;
    } else {
      texts.push_back(feature.text());
    }
    before = &feature;
  }
  return texts;
}

// Each set is what one finding needs.
Strings blame_texts(const std::set<Features>& blamed, const Features& passed) {
  Features wholly;
  Features partly;
  Strings combined;
  for (const Features& needed : blamed) {
    if (needed.size() == 1)
      (passed.contains(*needed.begin()) ? partly : wholly).insert(*needed.begin());
  }
  for (const Features& needed : blamed) {
    const bool said = std::ranges::any_of(needed, [&](const Feature& feature) {
      return wholly.contains(feature) || partly.contains(feature);
    });
    if (!said)
      combined.push_back(needed.empty() ? "some plain cases" : join(grouped(needed), " with "));
  }
  Strings texts = grouped(wholly);
  for (const std::string& text : grouped(partly)) texts.push_back(text + " (in part)");
  append(texts, std::move(combined));
  return texts;
}

}  // namespace

std::vector<FeatureRow> feature_table(const Results& results) {
  std::vector<FeatureRow> rows;
  for (const auto& tally : results.by_family) {
    const std::string& family = tally.first;
    std::map<Outcome, std::set<Features>> blamed;
    Features right = results.coverage.passed();
    std::erase_if(right, [&](const Feature& feature) { return feature.family != family; });
    for (const Finding& finding : results.knowledge.findings()) {
      if (!finding.trial.spec || !finding.shrunk || !contains(finding.families, family)) continue;
      const Features needed =
          finding.trial.family() == family ? needed_by(*finding.trial.spec) : Features{};
      blamed[finding.outcome].insert(needed);
      if (needed.size() == 1 && finding.outcome == Outcome::kMismatch) right.erase(*needed.begin());
    }
    if (!right.empty()) rows.push_back({family, "right", grouped(right)});
    for (const auto& [outcome, verdict] : kVerdicts) {
      if (blamed.contains(outcome))
        rows.push_back({family, verdict, blame_texts(blamed[outcome], results.coverage.passed())});
    }
  }
  return rows;
}

Strings untested_features(const Coverage& coverage, const Strings& families) {
  Strings untested;
  for (const Feature& feature : all_features(families)) {
    if (!coverage.tested().contains(feature))
      untested.push_back(feature.family + " " + feature.text());
  }
  return untested;
}

}  // namespace opdiff

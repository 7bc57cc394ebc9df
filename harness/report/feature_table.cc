#include "harness/report/feature_table.h"

#include <algorithm>

#include "harness/findings/grouping.h"
#include "harness/report/wording.h"
#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

const std::vector<std::pair<Outcome, std::string>> kVerdicts{
    {Outcome::kMismatch, "wrong"},      {Outcome::kCrash, "crashes"},
    {Outcome::kTimeout, "hangs"},       {Outcome::kImprecise, "imprecise"},
    {Outcome::kFallback, "falls back"}, {Outcome::kRefused, "refuses"}};

// The text that stands for a finding that needs no feature, such as one about a size.
std::string conditions_of(const Diagnosis& diagnosis) {
  const std::string text = trigger_text(diagnosis);
  return text.empty() ? "plain cases" : text;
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

// Each set in `blamed` holds the features that one finding needs together.
Strings blame_texts(const std::set<Features>& blamed, const Features& passed) {
  Features wholly;
  Features partly;
  Strings combined;
  for (const Features& needed : blamed) {
    if (needed.size() == 1)
      (passed.contains(*needed.begin()) ? partly : wholly).insert(*needed.begin());
  }
  for (const Features& needed : blamed) {
    const bool has_smaller = std::ranges::any_of(blamed, [&](const Features& other) {
      return other != needed && std::ranges::includes(needed, other);
    });
    if (!has_smaller && needed.size() > 1) combined.push_back(join(grouped(needed), " + "));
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
    Features right = results.coverage.passed;
    std::erase_if(right, [&](const Feature& feature) { return feature.family != family; });
    for (const SharedDiagnosis& each : diagnoses_in(results.log)) {
      if (!each || !each->shrunk || !each->repeats_alone || !each->trial.spec ||
          each->trial.family() != family)
        continue;
      Features needed = needed_by(*each->trial.spec);
      if (needed.empty()) needed.insert({family, conditions_of(*each)});
      blamed[each->outcome].insert(needed);
      if (needed.size() == 1 && each->outcome == Outcome::kMismatch) right.erase(*needed.begin());
    }
    if (!right.empty())
      rows.push_back({family, results.counts().of(Outcome::kAccepted) > 0 ? "accepted" : "right",
                      grouped(right)});
    for (const auto& [outcome, verdict] : kVerdicts) {
      if (blamed.contains(outcome))
        rows.push_back({family, verdict, blame_texts(blamed[outcome], results.coverage.passed)});
    }
  }
  return rows;
}

Strings untested_features(const Coverage& coverage, const Features& all) {
  Strings untested;
  for (const Feature& feature : all) {
    if (!coverage.tested.contains(feature))
      untested.push_back(feature.family + " " + feature.text());
  }
  return untested;
}

}  // namespace opdiff

#pragma once

#include "harness/report/json.h"
#include "harness/triage/model_verdict.h"
#include "harness/triage/reproducer.h"

namespace opdiff {

// All that `check` has to tell. Unlike the findings' folders, it holds the model's own names.
struct CheckReport {
  const RunReport& run;
  const TargetReport& target;
  const Survey& survey;
  const std::vector<ModelFinding>& findings;
  const ModelVerdict& verdict;
  Strings generated_inputs;
  bool keeps_weights;
  Seconds elapsed;

  [[nodiscard]] bool has_folder(const ModelFinding& finding) const {
    return finding.sharing == ModelFinding::Sharing::kSynthetic ||
           (keeps_weights && finding.sharing == ModelFinding::Sharing::kNeedsRealValues);
  }
};

std::string check_text(const CheckReport& report);
Json check_json(const CheckReport& report);

}  // namespace opdiff

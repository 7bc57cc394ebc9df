#pragma once

#include "harness/model/model_verdict.h"
#include "harness/model/reproducer.h"
#include "harness/report/json.h"

namespace opdiff {

// All that `check` has to tell. Unlike the findings' folders, it holds the model's own names.
struct CheckReport {
  const RunReport& run;
  const TargetReport& target;
  const ModelCheck& model_check;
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

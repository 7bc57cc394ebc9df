#pragma once

#include "harness/model/data_sets.h"
#include "harness/model/model_verdict.h"
#include "harness/report/run_report.h"
#include "harness/report/text.h"

namespace opdiff {

// The result of checking a model. Unlike the findings' folders, it holds the model's own names.
struct CheckReport {
  RunReport run;
  TargetReport target;
  std::shared_ptr<const ModelCheck> model_check;  // on the heap, since the findings point into it
  std::vector<ModelFinding> findings;
  ModelVerdict verdict;
  Strings generated_inputs;
  bool keeps_weights;
  Seconds elapsed{};
  std::string cure{};        // an option of the target with which the model has no problem
  bool has_rewrite = false;  // `fix` has something to try
  std::optional<DataSetResults> data_sets{};  // if there are several, or expected outputs

  [[nodiscard]] bool passed() const {
    return reasons_to_fail(verdict.totals(), run.failing).empty();
  }
  [[nodiscard]] bool has_folder(const ModelFinding& finding) const {
    return finding.sharing == ModelFinding::Sharing::kSynthetic ||
           (keeps_weights && finding.sharing == ModelFinding::Sharing::kNeedsRealValues);
  }
};
View view_of(const CheckReport& report);

// "Passed.", "Incomplete: 3 of 5 nodes verified." or "Failed: 1 finding."
std::string verdict_text(const ModelVerdict& verdict);

}  // namespace opdiff

#pragma once

#include "harness/fix/fix_model.h"
#include "harness/report/text.h"
#include "targets/setup/target_name.h"

namespace opdiff {

struct FixReport {
  TargetName target;
  std::set<Outcome> failing;
  FixResult result;
  std::optional<std::string> written{};  // the new file; empty if nothing could be fixed
  std::string cure{};  // an option of the target with which the unchanged model has no problem

  [[nodiscard]] bool passed() const {
    return reasons_to_fail(result.verdict.totals(), failing).empty();
  }
};
View view_of(const FixReport& report);

}  // namespace opdiff

#include "harness/cli/cases.h"
#include "harness/cli/commands.h"
#include "harness/cli/judging.h"

namespace opdiff {

int run_command(const RunOptions& options) {
  std::vector<Trial> trials;
  for (const std::string& text : joined_cases(options.cases)) trials.push_back(trial_for(text));
  const Planner planner = [&](const TargetName& target) {
    std::vector<Trial> own;
    for (const Trial& trial : trials) own.push_back(trial_on(target, trial));
    Plan plan{[own](int64_t i) { return own[i]; }, std::ssize(trials)};
    plan.generated = false;
    return plan;
  };
  using enum Outcome;
  return judge_targets(options, planner, {"run", options.folder},
                       {kMismatch, kImprecise, kCrash, kTimeout, kRefused, kFallback});
}

}  // namespace opdiff

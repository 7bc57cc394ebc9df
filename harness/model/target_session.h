#pragma once

#include "harness/judge/trial.h"

namespace opdiff {

// The target, as `check` and `fix` use it.
struct TargetSession {
  Target& target;
  AccuracyPolicy policy;
  Seconds timeout;
  bool is_predicted = false;

  // A partial delegation is a failure here.
  [[nodiscard]] Execution run(const Case& test) const;
  // Empty, with the reason in `why_not`, if the reference cannot compute the case. `stand_in` runs
  // in its place, if there is one. `done` is a run of the case that need not be made again.
  [[nodiscard]] std::optional<Trial> judge(const Case& test, std::string* why_not = nullptr,
                                           const Runner& stand_in = {},
                                           const Execution* done = nullptr) const;
};

// Whether two runs fail in the same way, whatever names and sizes their messages hold.
bool fails_alike(const std::optional<Failure>& failure, const Failure& wanted);

}  // namespace opdiff

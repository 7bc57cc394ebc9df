#pragma once

#include "harness/api/bisect.h"

namespace opdiff::api {

// Tells good releases from bad ones. Each release is given as a target with its version.
class ReleaseJudge {
 public:
  virtual ~ReleaseJudge() = default;

  // Learns what to look for from the two ends, and gives its verdicts on them, the good one first.
  virtual std::array<ReleaseVerdict, 2> judge_ends(const std::string& good,
                                                   const std::string& bad) = 0;
  virtual ReleaseVerdict judge(const std::string& release) = 0;
  // Completes the result once its range is known.
  virtual void finish(Bisection& bisection, const std::string& last_good,
                      const std::string& first_bad) = 0;
};

// Each checks the case and the options, but installs nothing yet. The options must outlive it.
std::unique_ptr<ReleaseJudge> make_fault_judge(const BisectOptions& options);
std::unique_ptr<ReleaseJudge> make_slowdown_judge(const BisectOptions& options, Metric metric);

}  // namespace opdiff::api

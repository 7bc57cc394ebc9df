#pragma once

#include "bench/contrast.h"
#include "harness/bisect/search.h"
#include "harness/report/text.h"
#include "targets/platform/files.h"

namespace opdiff {

struct Bisection {
  std::string target;  // without a version
  std::string test_case;
  std::vector<std::string> releases;  // from the good one to the bad one
  bool is_fix;                        // the good one is the newer
  std::optional<Metric> metric;       // unset if a fault was sought
  ReleaseVerdicts verdicts{};
  ReleaseRange range{};
  // For a metric: the two ends of the range, timed side by side.
  std::optional<Contrast> step{};
  Path bug_report{};  // if the range was written into one

  // A slowdown is found only if the two ends of the range show it between them.
  [[nodiscard]] bool passed() const {
    return !step || step->ratios.at(*metric).change == Change::kWorse;
  }
};
View view_of(const Bisection& bisection);

// What a finding's folder says that it is about.
struct BisectedFinding {
  std::string target;
  std::string outcome;
  std::string cause_id;  // empty unless the cause is named
};
// Empty if the folder is not a finding's.
std::optional<BisectedFinding> finding_to_bisect(const Path& folder);

// Keeps the result in a finding's folder, and names the range in its report.md.
void write_bisection(const Path& folder, const Bisection& bisection);
// The bug report, with the range that is kept in its folder, if one is.
std::string with_known_releases(std::string bug_report, const Path& folder);

}  // namespace opdiff

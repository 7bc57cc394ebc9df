#include "harness/api/stored_runs.h"

#include <filesystem>

#include "harness/api/bench.h"
#include "harness/judge/pass_rule.h"

namespace opdiff::api {

MatrixReport report(const ReportOptions& options) {
  BenchOptions bench;
  const bool has_history = !options.database.empty() || std::filesystem::exists(bench.database);
  if (!options.database.empty()) bench.database = options.database;
  return write_matrix(options.sources, has_history ? bench_history(bench) : std::vector<Series>{},
                      options.files);
}

DiffReport diff(const DiffOptions& options) {
  const std::set<Outcome> failing = failing_outcomes(options.fail_on, kFailingOfAnyCase);
  DiffReport result{compare_runs(options.old_source, options.new_source)};
  for (const TargetDifference& target : result.targets) {
    result.new_faults += std::ranges::count_if(target.broken, [&](const ChangedFinding& finding) {
      return failing.contains(finding.outcome) || (finding.is_loss && !failing.empty());
    });
  }
  return result;
}

}  // namespace opdiff::api

#pragma once

#include "harness/report/bench_views.h"
#include "reference_ops/core/graph.h"

namespace opdiff {

struct MatrixReport {
  Strings files;
  std::string json;
  int64_t targets;
  int64_t findings;
  Strings gaps;  // a sentence for each target with missing or unfinished shards

  [[nodiscard]] bool passed() const { return gaps.empty(); }
};
View view_of(const MatrixReport& report);

// Merges the runs in `sources`, and writes each of `files` in the format that its suffix names.
// If the sources are results of `check`, it writes their page instead.
MatrixReport write_matrix(const Strings& sources, const std::vector<Series>& history,
                          const Strings& files);

}  // namespace opdiff

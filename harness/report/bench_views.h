#pragma once

#include <variant>

#include "bench/contrast.h"
#include "harness/report/text.h"

// Benchmark results, for people and as JSON.
namespace opdiff {

struct BenchTimings {
  std::string label;
  std::string database;
  std::vector<BenchRun> runs{};  // one for each target

  [[nodiscard]] int64_t count(bool (Measurement::*has)() const) const;
  [[nodiscard]] bool passed() const { return count(&Measurement::is_flagged) == 0; }
};
// Timing is slow, so the view has no text. Print each run's text as it arrives.
View view_of(const BenchTimings& timings);
std::string bench_run_text(const BenchRun& run);

// Two live targets, or two labels of the history.
struct BenchComparison {
  // A case that only one of two labels has.
  struct Unpaired {
    std::string name;
    bool is_old;
  };

  std::string old_title;
  std::string new_title;
  double threshold;
  std::vector<std::variant<Contrast, Unpaired>> cases{};

  [[nodiscard]] int64_t count(bool (*has)(const Contrast&)) const;
  [[nodiscard]] int64_t regressions() const;
  // It passes if some case was compared, and none regressed.
  [[nodiscard]] bool passed() const;
};
// This view has no text either. Print latest_text whenever the comparison grows.
View view_of(const BenchComparison& comparison);
// A summary for a CI job's page.
std::string markdown_of(const BenchComparison& comparison);
// The text of the last case, or the heading if there is no case yet.
std::string latest_text(const BenchComparison& comparison);

// One case of one target on one machine, the oldest run first.
struct Series {
  std::vector<BenchRun> runs;       // without their measurements
  std::vector<Measurement> points;  // one for each run
  std::map<Metric, std::map<size_t, Ratio>> steps{};

  // The last point before a step that has times.
  [[nodiscard]] const Measurement& timed_before(size_t place) const;
};
View view_of(const std::vector<Series>& history);
// One row for each series, with its latest figures and its latest change.
std::string markdown_of(const std::vector<Series>& history);

struct BenchImport {
  std::string database;
  std::vector<BenchRun> runs;
};
View view_of(const BenchImport& imported);

struct BenchExport {
  std::string file;
  int64_t runs;
};
View view_of(const BenchExport& exported);

}  // namespace opdiff

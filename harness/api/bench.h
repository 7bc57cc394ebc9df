#pragma once

#include "harness/api/options.h"
#include "harness/report/bench_views.h"

namespace opdiff::api {

struct BenchOptions : InputOptions {
  Strings targets;  // in the history, they have no version
  // Case lines, test folders or model files; empty: the default suite. For bench_history, parts of
  // the cases' names.
  Strings cases;
  std::string database = "opdiff-bench.db";
  std::string label;
  std::string machine;
  std::string control;           // a target that bench_run times in turns with each of the others
  std::optional<int> processes;  // unset: five, or with a control as many as its ratio needs
  int threads = 1;
  std::string threshold = "5%";
  std::string drift = "12%";
  std::string control_drift = "1%";
  std::string time = "16s";
  std::string timeout = "60s";
  bool across_machines = false;

  // The parsed threshold and drift, for looking at this many ratios together.
  [[nodiscard]] Criteria criteria(size_t ratios) const;
};

// Judges and times the cases on each target, and stores the figures under the label.
BenchTimings bench_run(const BenchOptions& options, const Callbacks& callbacks = {});
// Times the first two targets in turns.
BenchComparison bench_compare_targets(const BenchOptions& options, const Callbacks& callbacks = {});

// The label of the last run that was stored before this label's first, on the same machine.
std::string label_before(const std::string& label, const BenchOptions& options);
BenchComparison bench_compare_labels(const std::string& old_label, const std::string& new_label,
                                     const BenchOptions& options, const Callbacks& callbacks = {});
// Each case's series in the history, with the places where it changed.
std::vector<Series> bench_history(const BenchOptions& options);
// These read and write Google Benchmark's JSON.
BenchImport bench_import(const Strings& files, const BenchOptions& options);
BenchExport bench_export(const std::string& file, const BenchOptions& options);

}  // namespace opdiff::api

#pragma once

#include "bench/contrast.h"
#include "harness/cli/commands.h"
#include "harness/report/bench_views.h"
#include "harness/report/json.h"

// What the bench commands share.
namespace opdiff {

std::string current_time();
Criteria criteria_for(const BenchOptions& options, size_t family);
// The JSON, with its format's name and version; or the last line, for people.
void print_bench_result(const BenchOptions& options, const Json& json, const std::string& summary);

// Prints each case as it comes, and then the verdict.
class ContrastPrinter {
 public:
  ContrastPrinter(const BenchOptions& options, const std::string& old_title,
                  const std::string& new_title);
  void add(const Contrast& contrast);
  void leave_out(const std::string& name, const std::string& reason);
  int finish();  // the exit status

 private:
  const BenchOptions& options_;
  Json json_;
  int64_t compared_ = 0;
  int64_t unclear_ = 0;
  int64_t unverified_ = 0;
  int64_t regressions_ = 0;
};

int bench_compare_live(const BenchOptions& options);

// Of the cases that the options name, with their changes. They point into `runs`.
std::vector<Series> series_in(const std::vector<BenchRun>& runs, const BenchOptions& options);

}  // namespace opdiff

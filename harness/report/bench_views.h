#pragma once

#include "bench/contrast.h"
#include "harness/report/json.h"

// Benchmark results, for people and as JSON.
namespace opdiff {

std::string measurement_text(const Measurement& measurement);
Json bench_run_json(const BenchRun& run);

std::string contrast_text(const Contrast& contrast);
Json contrast_json(const Contrast& contrast);

// One case of one target on one machine, the oldest run first.
struct Series {
  std::vector<const BenchRun*> runs;
  std::vector<Measurement> points;  // one for each run
  std::map<Metric, std::map<size_t, Ratio>> steps{};
};
std::string series_text(const Series& series);
Json series_json(const Series& series);

}  // namespace opdiff

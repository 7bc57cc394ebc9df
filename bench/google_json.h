#pragma once

#include "bench/figures.h"

// Google Benchmark's JSON. A repetition is a process, and its real_time is the steady median.
namespace opdiff {

// The runs must be of one machine, target and label.
std::string to_google_json(const std::vector<BenchRun>& runs);
// What the file does not say of a run is left empty.
std::vector<BenchRun> from_google_json(const std::string& text);

}  // namespace opdiff

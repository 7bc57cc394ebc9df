#pragma once

#include <functional>
#include <memory>

#include "bench/figures.h"
#include "targets/stopwatch.h"

namespace opdiff {

using StopwatchMaker = std::function<std::unique_ptr<Stopwatch>()>;

struct TimedSide {
  StopwatchMaker make;
  const Case* test;
};

// What one fresh process gave.
struct ProcessTiming {
  Figures figures;
  std::vector<double> turns;  // the median of each of its turns
};

// A backend failed, where it had worked before or was not judged.
struct TimingFailure {
  size_t side;
  Failure failure;
};

// Starts a process of each side, and lets them take short turns on one core, so that they meet the
// same noise. Which one leads changes with `round`.
std::vector<ProcessTiming> time_in_turns(const std::vector<TimedSide>& sides, int round);

// "host, 2 x Intel(R) Xeon(R) ..."
std::string this_machine();

}  // namespace opdiff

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
  int threads = 1;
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

// The logarithm of a figure of `after` over that of `before`, which took turns with it. The median
// is paired turn by turn.
double paired_logarithm(const ProcessTiming& before, const ProcessTiming& after, Metric metric);

// Times many small models briefly, in one process of each side. The sides take turns as above.
class PieceTimer {
 public:
  // The sides' own cases are not used.
  explicit PieceTimer(std::vector<TimedSide> sides) : sides_(std::move(sides)) {}

  // For each side, the turns and their median. Empty if a side fails on the piece.
  std::vector<ProcessTiming> time(const Case& piece);

 private:
  std::vector<TimedSide> sides_;
  std::vector<std::unique_ptr<Stopwatch>> watches_;
};

// "host, 2 x Intel(R) Xeon(R) ..."
std::string this_machine();

}  // namespace opdiff

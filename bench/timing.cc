#include "bench/timing.h"

#include <algorithm>
#include <cmath>
#include <future>
#include <thread>

#include "bench/statistics.h"
#include "reference_ops/core/collections.h"
#include "targets/platform/system.h"

namespace opdiff {
namespace {

constexpr Seconds kWarmUp{0.02};
constexpr Seconds kTurn{0.004};
constexpr Seconds kSteadyTime{0.12};  // of each side
constexpr size_t kLeastTurns = 4;
// A backend's threads spin for a while after a call, and take cores from the side that is next.
constexpr Seconds kTurnOfThreads{0.04};
constexpr Seconds kPieceTurn{0.002};
constexpr size_t kPieceTurns = 7;
constexpr int kAnyCore = -1;

bool has_threads(const std::vector<TimedSide>& sides) {
  return std::ranges::any_of(sides, [](const TimedSide& side) { return side.threads > 1; });
}

int core_for(const std::vector<TimedSide>& sides) {
  return has_threads(sides) ? kAnyCore : current_core();
}

std::vector<std::unique_ptr<Stopwatch>> start_all(const std::vector<TimedSide>& sides) {
  std::vector<std::unique_ptr<Stopwatch>> watches;
  std::vector<std::future<std::string>> starts;
  for (const TimedSide& side : sides)
    starts.push_back(std::async(std::launch::async, &Stopwatch::version,
                                watches.emplace_back(side.make()).get()));
  for (auto& start : starts) start.get();
  return watches;
}

}  // namespace

std::vector<ProcessTiming> time_in_turns(const std::vector<TimedSide>& sides, int round) {
  const std::vector<std::unique_ptr<Stopwatch>> watches = start_all(sides);
  const auto each_side = [&](const std::function<void(size_t)>& action) {
    ++round;
    for (size_t k = 0; k < sides.size(); ++k) {
      const size_t side = (k + round) % sides.size();
      try {
        action(side);
      } catch (const Failure& failure) {
        throw TimingFailure{side, failure};
      }
    }
  };
  std::vector<ProcessTiming> timings(sides.size());
  each_side([&](size_t side) {
    const Stopwatch::Opening opening = watches[side]->open(*sides[side].test);
    timings[side].figures = {{Metric::kInit, opening.load.count()},
                             {Metric::kFirst, opening.first_call.count()}};
  });
  const int core = core_for(sides);
  const Seconds turn = has_threads(sides) ? kTurnOfThreads : kTurn;
  each_side([&](size_t side) {
    watches[side]->repeat(kWarmUp, core);
    // Read the peak now, before the worker's own list of times grows large enough to count.
    timings[side].figures[Metric::kMemory] =
        std::max(1.0, static_cast<double>(watches[side]->peak_bytes()));
  });
  std::vector<std::vector<double>> calls(sides.size());
  const Clock::time_point start = Clock::now();
  while (timings[0].turns.size() < kLeastTurns ||
         Clock::now() - start < kSteadyTime * sides.size()) {
    each_side([&](size_t side) {
      const std::vector<double> seconds = watches[side]->repeat(turn, core);
      timings[side].turns.push_back(median(seconds));
      append(calls[side], seconds);
    });
  }
  for (size_t side = 0; side < sides.size(); ++side) {
    timings[side].figures[Metric::kMedian] = median(calls[side]);
    timings[side].figures[Metric::kTail] = quantile(calls[side], 0.95);
  }
  return timings;
}

double paired_logarithm(const ProcessTiming& before, const ProcessTiming& after, Metric metric) {
  if (metric != Metric::kMedian)
    return std::log(after.figures.at(metric) / before.figures.at(metric));
  std::vector<double> ratios;
  for (size_t turn = 0; turn < before.turns.size(); ++turn)
    ratios.push_back(after.turns[turn] / before.turns[turn]);
  return median(logarithms(ratios));
}

std::vector<ProcessTiming> PieceTimer::time(const Case& piece) {
  if (watches_.empty()) watches_ = start_all(sides_);
  const int core = core_for(sides_);
  std::vector<ProcessTiming> timings(sides_.size());
  try {
    for (const auto& watch : watches_) watch->open(piece);
    for (size_t turn = 0; turn < kPieceTurns * sides_.size(); ++turn) {
      const size_t side = turn % sides_.size();
      timings[side].turns.push_back(median(watches_[side]->repeat(kPieceTurn, core)));
    }
  } catch (const Failure& failure) {
    if (failure.kind != Failure::Kind::kRefused) watches_.clear();
    return {};
  }
  for (ProcessTiming& timing : timings) timing.figures[Metric::kMedian] = median(timing.turns);
  return timings;
}

std::string this_machine() {
  return fmt::format("{}, {} x {}", this_system().host_name, std::thread::hardware_concurrency(),
                     processor_name());
}

}  // namespace opdiff

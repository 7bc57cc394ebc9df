#include "bench/timing.h"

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

}  // namespace

std::vector<ProcessTiming> time_in_turns(const std::vector<TimedSide>& sides, int round) {
  std::vector<std::unique_ptr<Stopwatch>> watches;
  std::vector<std::future<std::string>> starts;
  for (const TimedSide& side : sides)
    starts.push_back(std::async(std::launch::async, &Stopwatch::version,
                                watches.emplace_back(side.make()).get()));
  for (auto& start : starts) start.get();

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
  const int core = current_core();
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
      const std::vector<double> seconds = watches[side]->repeat(kTurn, core);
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

std::string this_machine() {
  return fmt::format("{}, {} x {}", this_system().host_name, std::thread::hardware_concurrency(),
                     processor_name());
}

}  // namespace opdiff

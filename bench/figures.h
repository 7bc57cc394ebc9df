#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

namespace opdiff {

// Memory is in bytes, and the others in seconds.
enum class Metric { kInit, kFirst, kMedian, kTail, kMemory };
constexpr std::array kMetrics{Metric::kInit, Metric::kFirst, Metric::kMedian, Metric::kTail,
                              Metric::kMemory};
constexpr std::array<std::string_view, kMetrics.size()> kMetricNames{"init", "first", "median",
                                                                     "p95", "memory"};
constexpr std::string_view name_of(Metric metric) {
  return kMetricNames.at(static_cast<size_t>(metric));
}

// The figures of one process. Each is above zero, and an imported run may lack some.
using Figures = std::map<Metric, double>;

// The outcome of a case whose outputs opdiff cannot judge.
constexpr std::string_view kUnjudged = "unjudged";

constexpr std::string_view kImpreciseName = "imprecise";

// One layer of a model, cut out and timed alone.
struct LayerTime {
  std::string name;
  double seconds;
  double to_control = 0;  // its time over the control's; 0 without a control
};

// One case on one target.
struct Measurement {
  std::string name;
  std::string outcome = std::string(kUnjudged);
  std::string note{};  // the cause, or why it was not judged
  std::vector<Figures> processes{};
  // The target that took turns with this one, with its version. Empty if there was none.
  std::string control{};
  std::vector<Figures> to_control{};  // each process's times, over those of the control's
  std::vector<LayerTime> layers{};
  // The user declared no precision, so the case is timed even if it is imprecise.
  bool has_default_precision = false;

  // A case is flagged if it failed or ran on another device. Its times are not compared.
  [[nodiscard]] bool is_flagged() const {
    if (outcome == kImpreciseName) return !has_default_precision && processes.empty();
    return outcome != "pass" && outcome != "inconclusive" && outcome != "disputed" &&
           outcome != kUnjudged;
  }
  // It was timed, though opdiff tried and failed to verify its results. An imported one has no
  // note.
  [[nodiscard]] bool is_unverified() const {
    return outcome == "inconclusive" || (outcome == kUnjudged && !note.empty());
  }
  [[nodiscard]] bool is_timed_imprecise() const {
    return outcome == kImpreciseName && !is_flagged();
  }
  [[nodiscard]] std::vector<double> values(Metric metric, bool relative_to_control = false) const {
    std::vector<double> found;
    for (const Figures& figures : relative_to_control ? to_control : processes) {
      if (figures.contains(metric)) found.push_back(figures.at(metric));
    }
    return found;
  }
};

struct BenchRun {
  std::string machine;
  std::string target;  // without a version
  std::string version;
  std::string label;
  std::string time;  // ISO 8601
  std::vector<Measurement> measurements{};
};

}  // namespace opdiff

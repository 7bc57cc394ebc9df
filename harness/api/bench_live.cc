// The bench functions that time targets.

#include <cmath>

#include "bench/history.h"
#include "bench/live.h"
#include "harness/api/bench_subject.h"
#include "targets/platform/notes.h"

namespace opdiff::api {
namespace {

constexpr int kUsualProcesses = 5;
// With a control, processes are added until the median's ratio has this standard error.
constexpr double kEnoughPrecision = 0.007;
constexpr int kMostProcesses = 15;

bool needs_process(const Measurement& measurement, const BenchOptions& options) {
  const auto done = std::ssize(measurement.processes);
  if (measurement.is_flagged()) return false;
  if (done < options.processes.value_or(kUsualProcesses)) return true;
  return !options.processes && !measurement.control.empty() && done < kMostProcesses &&
         Estimate::trimmed_mean(logarithms(measurement.values(Metric::kMedian, true))).variance >
             kEnoughPrecision * kEnoughPrecision;
}

// Times case `k` in one fresh process, and in one of the control's if the measurement has that.
void add_process(Measurement& measurement, const BenchSubject& subject, const BenchSubject* control,
                 size_t k) {
  std::vector<TimedSide> sides{subject.side(k)};
  if (!measurement.control.empty()) sides.push_back(control->side(k));
  try {
    const std::vector<ProcessTiming> timings =
        time_in_turns(sides, static_cast<int>(measurement.processes.size()));
    measurement.processes.push_back(timings[0].figures);
    if (sides.size() == 1) return;
    Figures& ratios = measurement.to_control.emplace_back();
    for (const Metric metric : kMetrics) {
      if (metric != Metric::kMemory)
        ratios[metric] = std::exp(paired_logarithm(timings[1], timings[0], metric));
    }
  } catch (const TimingFailure& failed) {
    if (failed.side == 0) return flag(measurement, failed.failure);
    Measurement of_control;
    flag(of_control, failed.failure);
    notify("Note: '{}' is timed without the control, whose outcome is {}: {}", measurement.name,
           of_control.outcome, of_control.note);
    measurement.control.clear();
    measurement.to_control.clear();
  }
}

// Each case's processes are spread over the whole run, so that a noisy moment spoils only one.
void time_cases(const BenchSubject& subject, const BenchSubject* control,
                const BenchOptions& options, std::vector<Measurement>& measurements) {
  for (Measurement& measurement : measurements) {
    if (control && !measurement.is_flagged())
      measurement.control = without_version(control->target().text) + " " + control->version();
  }
  const auto is_open = [&](const Measurement& each) { return needs_process(each, options); };
  while (std::ranges::any_of(measurements, is_open)) {
    for (size_t k = 0; k < measurements.size(); ++k) {
      if (is_open(measurements[k])) add_process(measurements[k], subject, control, k);
    }
  }
  for (size_t k = 0; k < measurements.size(); ++k) {
    if (measurements[k].is_flagged()) continue;
    measurements[k].layers =
        subject.time_layers(k, measurements[k].control.empty() ? nullptr : control);
  }
}

void time_contrast(Contrast& contrast, const std::array<BenchSubject, 2>& subjects, size_t k,
                   const Criteria& criteria, Seconds budget) {
  if (contrast.before.is_flagged() || contrast.after.is_flagged()) return;
  try {
    contrast_live(contrast, pair_timer(subjects[0], subjects[1], k), criteria, budget);
    add_layer_times(contrast, subjects[0], subjects[1], k);
  } catch (const TimingFailure& failed) {
    contrast.ratios.clear();
    flag(failed.side == 0 ? contrast.before : contrast.after, failed.failure);
  }
}

}  // namespace

BenchTimings bench_run(const BenchOptions& options, const Callbacks& callbacks) {
  std::vector<BenchSubject> subjects;
  std::vector<BenchSubject> controls;  // one for each target, since their suites may differ
  for (const std::string& target : options.targets) {
    const Strings cases =
        options.cases.empty() ? default_suite(TargetName::parse(target).format()) : options.cases;
    subjects.emplace_back(target, cases, options);
    if (!options.control.empty())
      within("--control", [&] { controls.emplace_back(options.control, cases, options); });
  }
  History history(options.database, true);
  callbacks.on_start();
  for (BenchSubject& control : controls) control.start();
  const std::string time = current_time();
  BenchTimings timings{options.label.empty() ? time : options.label, options.database};
  for (size_t k = 0; k < subjects.size(); ++k) {
    BenchSubject& subject = subjects[k];
    notify("Judging and timing {} on {}", counted(std::ssize(subject.cases()), "case"),
           subject.target().text);
    std::vector<Measurement> measurements = subject.judge();
    time_cases(subject, controls.empty() ? nullptr : &controls[k], options, measurements);
    timings.runs.push_back({options.machine.empty() ? this_machine() : options.machine,
                            without_version(subject.target().text), subject.version(),
                            timings.label, time, std::move(measurements)});
    callbacks.on_bench_run(timings.runs.back());
    history.add({timings.runs.back()});
  }
  return timings;
}

BenchComparison bench_compare_targets(const BenchOptions& options, const Callbacks& callbacks) {
  const double threshold = options.criteria(1).threshold;
  const Seconds budget = within("--time", [&] { return parse_duration(options.time); }) / 2;
  const Strings cases = options.cases.empty()
                            ? default_suite(TargetName::parse(options.targets.at(0)).format())
                            : options.cases;
  std::array subjects{BenchSubject(options.targets.at(0), cases, options),
                      BenchSubject(options.targets.at(1), cases, options)};
  callbacks.on_start();
  const std::vector<Measurement> before = subjects[0].judge();
  const std::vector<Measurement> after = subjects[1].judge();
  const auto title = [](const BenchSubject& subject) {
    return fmt::format("{} ({})", subject.target().text, subject.version());
  };
  BenchComparison comparison{title(subjects[0]), title(subjects[1]), threshold};
  callbacks.on_comparison(comparison);
  for (size_t k = 0; k < before.size(); ++k) {
    Contrast contrast{before[k], after[k]};
    time_contrast(contrast, subjects, k, options.criteria(before.size() * kMetrics.size()), budget);
    comparison.cases.emplace_back(std::move(contrast));
    callbacks.on_comparison(comparison);
  }
  return comparison;
}

}  // namespace opdiff::api

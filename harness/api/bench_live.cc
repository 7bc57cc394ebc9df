// The bench functions that time targets.

#include "bench/history.h"
#include "bench/live.h"
#include "harness/api/bench_subject.h"
#include "targets/platform/notes.h"

namespace opdiff::api {
namespace {

// Each case's processes are spread over the whole run, so that a noisy moment spoils only one.
void time_cases(const BenchSubject& subject, int processes,
                std::vector<Measurement>& measurements) {
  for (int round = 0; round < processes; ++round) {
    for (size_t k = 0; k < measurements.size(); ++k) {
      if (measurements[k].is_flagged()) continue;
      try {
        measurements[k].processes.push_back(
            time_in_turns({{subject.stopwatches(), &subject.cases()[k].test}}, round)[0].figures);
      } catch (const TimingFailure& failed) {
        flag(measurements[k], failed.failure);
      }
    }
  }
}

void time_contrast(Contrast& contrast, const std::array<BenchSubject, 2>& subjects, size_t k,
                   const Criteria& criteria, Seconds budget) {
  if (contrast.before.is_flagged() || contrast.after.is_flagged()) return;
  const PairTimer time_pair = [&](int round) {
    return time_in_turns({{subjects[0].stopwatches(), &subjects[0].cases()[k].test},
                          {subjects[1].stopwatches(), &subjects[1].cases()[k].test}},
                         round);
  };
  try {
    contrast_live(contrast, time_pair, criteria, budget);
  } catch (const TimingFailure& failed) {
    contrast.ratios.clear();
    flag(failed.side == 0 ? contrast.before : contrast.after, failed.failure);
  }
}

}  // namespace

BenchTimings bench_run(const BenchOptions& options, const Callbacks& callbacks) {
  std::vector<BenchSubject> subjects;
  for (const std::string& target : options.targets)
    subjects.emplace_back(target, options.cases, options);
  History history(options.database, true);
  callbacks.on_start();
  const std::string time = current_time();
  BenchTimings timings{options.label.empty() ? time : options.label, options.database};
  for (BenchSubject& subject : subjects) {
    notify("Judging and timing {} on {}", counted(std::ssize(subject.cases()), "case"),
           subject.target().text);
    std::vector<Measurement> measurements = subject.judge();
    time_cases(subject, options.processes, measurements);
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

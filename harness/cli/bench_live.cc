// The bench commands that time targets.

#include <fmt/chrono.h>

#include "bench/history.h"
#include "bench/live.h"
#include "bench/suite.h"
#include "harness/cli/bench.h"
#include "harness/cli/bench_cases.h"
#include "harness/cli/judging.h"
#include "harness/report/bench_views.h"
#include "harness/report/terminal.h"
#include "targets/platform/interrupt.h"

namespace opdiff {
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

std::string current_time() { return fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr))); }

int bench_run_command(const BenchOptions& options) {
  std::vector<BenchSubject> subjects;
  for (const std::string& target : options.targets)
    subjects.emplace_back(target, options.words, options);
  History history(options.database, true);
  catch_interrupts();
  const std::string time = current_time();
  const std::string label = options.label.empty() ? time : options.label;
  Json runs = Json::array();
  int64_t flagged = 0;
  int64_t unverified = 0;
  for (BenchSubject& subject : subjects) {
    fmt::print(stderr, "Judging and timing {} on {}\n",
               counted(std::ssize(subject.cases()), "case"), printable(subject.target().text));
    BenchRun run{options.machine.empty() ? this_machine() : options.machine,
                 without_version(subject.target().text),
                 "",
                 label,
                 time,
                 subject.judge()};
    run.version = subject.version();
    time_cases(subject, options.processes, run.measurements);
    flagged += std::ranges::count_if(run.measurements, &Measurement::is_flagged);
    unverified += std::ranges::count_if(run.measurements, &Measurement::is_unverified);
    runs.push_back(bench_run_json(run));
    if (!options.json) {
      fmt::print("{}\n",
                 printable(fmt::format("== {} {}, on {}", run.target, run.version, run.machine)));
      for (const Measurement& measurement : run.measurements)
        fmt::print("{}", measurement_text(measurement));
    }
    history.add({run});
  }
  print_bench_result(
      options, {{"label", label}, {"runs", runs}},
      fmt::format("{}Stored as '{}' in {}",
                  flagged > 0      ? fmt::format("Failed: {} flagged. ", counted(flagged, "case"))
                  : unverified > 0 ? fmt::format("Incomplete: the results of {} are not verified. ",
                                                 counted(unverified, "case"))
                                   : "",
                  label, options.database));
  return flagged > 0 ? kExitFaults : 0;
}

int bench_compare_live(const BenchOptions& options) {
  const Seconds budget = within("--time", [&] { return parse_duration(options.time); }) / 2;
  const Strings cases = options.words.empty()
                            ? default_suite(TargetName::parse(options.targets[0]).format())
                            : options.words;
  std::array subjects{BenchSubject(options.targets[0], cases, options),
                      BenchSubject(options.targets[1], cases, options)};
  catch_interrupts();
  const std::vector<Measurement> before = subjects[0].judge();
  const std::vector<Measurement> after = subjects[1].judge();
  const auto title = [](const BenchSubject& subject) {
    return fmt::format("{} ({})", subject.target().text, subject.version());
  };
  ContrastPrinter printer(options, title(subjects[0]), title(subjects[1]));
  for (size_t k = 0; k < before.size(); ++k) {
    Contrast contrast{before[k], after[k]};
    time_contrast(contrast, subjects, k, criteria_for(options, before.size() * kMetrics.size()),
                  budget);
    printer.add(contrast);
  }
  return printer.finish();
}

}  // namespace opdiff

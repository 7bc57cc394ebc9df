// The bench commands that work on the history.

#include <set>

#include "bench/google_json.h"
#include "bench/history.h"
#include "harness/cli/bench.h"
#include "harness/report/bench_views.h"
#include "harness/report/terminal.h"
#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

using BenchRuns = std::vector<BenchRun>;

std::set<std::string> distinct(const BenchRuns& runs, std::string BenchRun::*field) {
  std::set<std::string> values;
  for (const BenchRun& run : runs) values.insert(run.*field);
  return values;
}

BenchRuns only(BenchRuns runs, std::string BenchRun::*field, std::string_view what,
               const std::string& wanted) {
  const std::set<std::string> all = distinct(runs, field);
  OPDIFF_REQUIRE(all.contains(wanted), "the history has no such {} as '{}'; it has: {}", what,
                 wanted, all.empty() ? "none" : join(all, "; "));
  std::erase_if(runs, [&](const BenchRun& run) { return run.*field != wanted; });
  return runs;
}

BenchRuns chosen_runs(const BenchOptions& options) {
  BenchRuns runs = History(options.database, false).runs();
  if (!options.machine.empty()) runs = only(runs, &BenchRun::machine, "machine", options.machine);
  return options.targets.empty() ? runs
                                 : only(runs, &BenchRun::target, "target", options.targets[0]);
}

BenchRuns labelled(const BenchRuns& all, const std::string& label) {
  BenchRuns runs = only(all, &BenchRun::label, "label", label);
  const std::set<std::string> machines = distinct(runs, &BenchRun::machine);
  OPDIFF_REQUIRE(machines.size() == 1,
                 "'{}' was measured on several machines; choose one with --machine: {}", label,
                 join(machines, "; "));
  std::map<std::string, std::string> versions;
  for (const BenchRun& run : runs) {
    const std::string& first = versions.try_emplace(run.target, run.version).first->second;
    OPDIFF_REQUIRE(first == run.version,
                   "'{}' holds both {} and {} of {}; give each version a label of its own", label,
                   first, run.version, run.target);
  }
  return runs;
}

std::map<std::string, std::vector<Measurement>> by_case(const BenchRuns& runs, bool names_targets) {
  std::map<std::string, std::vector<Measurement>> cases;
  for (const BenchRun& run : runs) {
    for (Measurement measurement : run.measurements) {
      if (names_targets) measurement.name += ", on " + run.target;
      cases[measurement.name].push_back(std::move(measurement));
    }
  }
  return cases;
}

std::string label_title(const BenchRuns& runs) {
  return fmt::format("'{}' ({})", runs[0].label,
                     trimmed(join(distinct(runs, &BenchRun::target), ", ") + " " +
                             join(distinct(runs, &BenchRun::version), ", ")));
}

}  // namespace

int bench_compare_command(const BenchOptions& options) {
  criteria_for(options, 1);  // fails now if the options are bad
  if (options.targets.size() == 2) return bench_compare_live(options);
  OPDIFF_REQUIRE(options.targets.size() <= 1 && options.words.size() == 2,
                 "give two labels, as in `compare OLD NEW`, or two targets, as in `compare -t OLD "
                 "-t NEW [CASE]...`");
  const BenchRuns all = chosen_runs(options);
  const BenchRuns old_runs = labelled(all, options.words[0]);
  const BenchRuns new_runs = labelled(all, options.words[1]);
  const std::string machines =
      fmt::format("'{}' was measured on {}, and '{}' on {}", options.words[0], old_runs[0].machine,
                  options.words[1], new_runs[0].machine);
  if (old_runs[0].machine != new_runs[0].machine) {
    OPDIFF_REQUIRE(options.across_machines, "{}; --across-machines compares them regardless",
                   machines);
    fmt::print(stderr, "Note: {}.\n", printable(machines));
  }
  // Where each label has one target, those two are compared.
  const bool names_targets =
      distinct(old_runs, &BenchRun::target).size() + distinct(new_runs, &BenchRun::target).size() >
      2;
  const auto before = by_case(old_runs, names_targets);
  const auto after = by_case(new_runs, names_targets);
  size_t family = 0;
  for (const auto& [name, runs] : after) {
    if (before.contains(name)) family += contrast_stored(before.at(name), runs, {}).ratios.size();
  }
  ContrastPrinter printer(options, label_title(old_runs), label_title(new_runs));
  for (const auto& [name, runs] : before) {
    if (after.contains(name)) {
      printer.add(contrast_stored(runs, after.at(name), criteria_for(options, family)));
    } else {
      printer.leave_out(name, "Only the old label has it.");
    }
  }
  for (const auto& entry : after) {
    if (!before.contains(entry.first)) printer.leave_out(entry.first, "Only the new label has it.");
  }
  return printer.finish();
}

std::vector<Series> series_in(const std::vector<BenchRun>& runs, const BenchOptions& options) {
  std::map<std::array<std::string, 3>, Series> all;
  for (const BenchRun& run : runs) {
    for (const Measurement& measurement : run.measurements) {
      const auto is_part = [&](const std::string& word) {
        return measurement.name.find(word) != std::string::npos;
      };
      if (!options.words.empty() && std::ranges::none_of(options.words, is_part)) continue;
      Series& series = all[{run.machine, run.target, measurement.name}];
      series.runs.push_back(&run);
      series.points.push_back(measurement);
    }
  }
  std::vector<Series> found;
  for (auto& [key, series] : all) {
    for (const Metric metric : kMetrics)
      series.steps[metric] =
          find_steps(series.points, metric, criteria_for(options, kMetrics.size()));
    found.push_back(std::move(series));
  }
  return found;
}

int bench_history_command(const BenchOptions& options) {
  const BenchRuns runs = chosen_runs(options);
  const std::vector<Series> all = series_in(runs, options);
  Json listed = Json::array();
  int64_t changes = 0;
  for (const Series& series : all) {
    for (const auto& steps : series.steps) changes += std::ssize(steps.second);
    listed.push_back(series_json(series));
    if (!options.json) fmt::print("{}\n", series_text(series));
  }
  print_bench_result(options, {{"series", listed}},
                     fmt::format("{} series, with {}.", all.size(), counted(changes, "change")));
  return 0;
}

int bench_import_command(const BenchOptions& options) {
  BenchRuns all;
  for (const std::string& file : options.words) {
    const std::string text = read_file(file);
    for (BenchRun& run : within(file, [&] { return from_google_json(text); })) {
      if (!options.label.empty()) run.label = options.label;
      if (!options.machine.empty()) run.machine = options.machine;
      if (!options.targets.empty()) run.target = options.targets[0];
      if (run.label.empty()) run.label = Path(file).stem().string();
      if (run.time.empty()) run.time = current_time();
      OPDIFF_REQUIRE(!run.machine.empty(), "{} names no machine; give one with --machine", file);
      all.push_back(std::move(run));
    }
  }
  History(options.database, true).add(all);
  Json listed = Json::array();
  for (const BenchRun& run : all) listed.push_back(bench_run_json(run));
  print_bench_result(options, {{"runs", listed}},
                     fmt::format("Stored {} as '{}' in {}", counted(std::ssize(all), "run"),
                                 join(distinct(all, &BenchRun::label), "', '"), options.database));
  return 0;
}

int bench_export_command(const BenchOptions& options) {
  const BenchRuns runs = labelled(chosen_runs(options), options.label);
  const std::set<std::string> targets = distinct(runs, &BenchRun::target);
  OPDIFF_REQUIRE(targets.size() == 1, "'{}' has several targets; choose one with -t: {}",
                 options.label, join(targets, "; "));
  std::error_code absent;
  OPDIFF_REQUIRE(!std::filesystem::equivalent(options.file, options.database, absent),
                 "-o must not be the history itself");
  write_file(options.file, to_google_json(runs));
  print_bench_result(options, {{"path", options.file}},
                     fmt::format("Wrote {} to {}", counted(std::ssize(runs), "run"), options.file));
  return 0;
}

}  // namespace opdiff

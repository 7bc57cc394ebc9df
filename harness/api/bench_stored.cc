// The bench functions that work on the history.

#include "bench/google_json.h"
#include "bench/history.h"
#include "harness/api/bench.h"
#include "reference_ops/core/text.h"
#include "targets/platform/duration.h"
#include "targets/platform/notes.h"

namespace opdiff::api {
namespace {

double parse_percentage(std::string_view option, std::string_view text) {
  return within(std::string(option), [&] {
    const float percent = parse_float(text.ends_with('%') ? text.substr(0, text.size() - 1) : text);
    OPDIFF_REQUIRE(percent >= 0 && percent <= 1000,
                   "it must be a percentage from 0 to 1000, but is {}", text);
    return percent / 100.0;
  });
}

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

Criteria BenchOptions::criteria(size_t ratios) const {
  return {parse_percentage("--threshold", threshold), std::max(1, static_cast<int>(ratios)),
          parse_percentage("--drift", drift), parse_percentage("--control-drift", control_drift)};
}

std::string label_before(const std::string& label, const BenchOptions& options) {
  const BenchRuns all = chosen_runs(options);
  const std::string machine = labelled(all, label)[0].machine;
  std::optional<std::string> before;
  for (const BenchRun& run : all) {
    if (run.label == label) break;
    if (run.machine == machine) before = run.label;
  }
  if (!before) fail("the history has no run on {} before '{}'", machine, label);
  return *before;
}

BenchComparison bench_compare_labels(const std::string& old_label, const std::string& new_label,
                                     const BenchOptions& options, const Callbacks& callbacks) {
  const double threshold = options.criteria(1).threshold;
  const BenchRuns all = chosen_runs(options);
  const BenchRuns old_runs = labelled(all, old_label);
  const BenchRuns new_runs = labelled(all, new_label);
  const std::string machines = fmt::format("'{}' was measured on {}, and '{}' on {}", old_label,
                                           old_runs[0].machine, new_label, new_runs[0].machine);
  if (old_runs[0].machine != new_runs[0].machine) {
    OPDIFF_REQUIRE(options.across_machines, "{}; --across-machines compares them regardless",
                   machines);
    notify("Note: {}.", machines);
  }
  // Where each label has one target, those two are compared.
  const bool names_targets =
      distinct(old_runs, &BenchRun::target).size() + distinct(new_runs, &BenchRun::target).size() >
      2;
  const auto before = by_case(old_runs, names_targets);
  const auto after = by_case(new_runs, names_targets);
  size_t ratios = 0;
  for (const auto& [name, runs] : after) {
    if (before.contains(name)) ratios += contrast_stored(before.at(name), runs, {}).ratios.size();
  }
  BenchComparison comparison{label_title(old_runs), label_title(new_runs), threshold};
  callbacks.on_comparison(comparison);
  for (const auto& [name, runs] : before) {
    if (after.contains(name)) {
      comparison.cases.emplace_back(
          contrast_stored(runs, after.at(name), options.criteria(ratios)));
    } else {
      comparison.cases.emplace_back(BenchComparison::Unpaired{name, true});
    }
    callbacks.on_comparison(comparison);
  }
  for (const auto& entry : after) {
    if (before.contains(entry.first)) continue;
    comparison.cases.emplace_back(BenchComparison::Unpaired{entry.first, false});
    callbacks.on_comparison(comparison);
  }
  return comparison;
}

std::vector<Series> bench_history(const BenchOptions& options) {
  std::map<std::array<std::string, 3>, Series> all;
  for (const BenchRun& run : chosen_runs(options)) {
    for (const Measurement& measurement : run.measurements) {
      const auto is_part = [&](const std::string& word) {
        return measurement.name.find(word) != std::string::npos;
      };
      if (!options.cases.empty() && std::ranges::none_of(options.cases, is_part)) continue;
      Series& series = all[{run.machine, run.target, measurement.name}];
      series.runs.push_back({run.machine, run.target, run.version, run.label, run.time});
      series.points.push_back(measurement);
    }
  }
  std::vector<Series> found;
  for (auto& [key, series] : all) {
    for (const Metric metric : kMetrics)
      series.steps[metric] = find_steps(series.points, metric, options.criteria(kMetrics.size()));
    found.push_back(std::move(series));
  }
  return found;
}

BenchImport bench_import(const Strings& files, const BenchOptions& options) {
  BenchRuns all;
  for (const std::string& file : files) {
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
  return {options.database, all};
}

BenchExport bench_export(const std::string& file, const BenchOptions& options) {
  const BenchRuns runs = labelled(chosen_runs(options), options.label);
  const std::set<std::string> targets = distinct(runs, &BenchRun::target);
  OPDIFF_REQUIRE(targets.size() == 1, "'{}' has several targets; choose one with -t: {}",
                 options.label, join(targets, "; "));
  std::error_code absent;
  OPDIFF_REQUIRE(!std::filesystem::equivalent(file, options.database, absent),
                 "-o must not be the history itself");
  write_file(file, to_google_json(runs));
  return {file, std::ssize(runs)};
}

}  // namespace opdiff::api
